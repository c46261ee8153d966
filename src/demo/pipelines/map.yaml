kafka:
  brokers: "BROKERS"
  prefix: NAME
http:
  listen: "LISTEN"
pipelines:
  NAME:
    source: NAME.source
    sink: NAME.sink
    initial_lane: slow
    lanes:
      slow:
        group: NAME.slow.job
        results: { match: header, per_input: one }
        max_in_flight: 1000
      fast:
        group: NAME.fast.job
        results: { match: header, per_input: one }
