# yaml-language-server: $schema=schema.json
# The least that laneswitch needs: a source, a sink, and two lanes.
#
# The old job reads orders.blue.in and writes orders.blue.out.
# The new job reads orders.green.in and writes orders.green.out.
# Those topics and the sink are created if they are missing. The source must exist.
kafka:
  brokers: ${KAFKA_BROKERS:-localhost:9092}

pipelines:
  orders:
    source: orders
    sink: orders-scored
    initial_lane: blue
    lanes:
      blue:
        group: scorer-v1 # the job's consumer group
      green:
        group: scorer-v2
