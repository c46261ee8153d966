# The tests add `config`.
global: { region: north }
laneswitch:
  enabled: true
  mode: sidecar
  api: { port: 9180 }
