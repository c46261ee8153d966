# Somebody else's chart, with laneswitch as a sidecar.
apiVersion: v2
name: shop
version: 1.0.0
dependencies:
  - { name: laneswitch, version: "*", condition: laneswitch.enabled }
