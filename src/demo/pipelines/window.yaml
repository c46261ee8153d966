kafka:
  brokers: "BROKERS"
  prefix: NAME
http:
  listen: "LISTEN"
pipelines:
  NAME:
    source: NAME.source
    sink: NAME.sink
    initial_lane: old
    lanes:
      old:
        group: NAME.old.job
        state: { kind: window, size: 1s, grace: 200ms }
        results: { match: window, window_end: /end }
      new:
        group: NAME.new.job
        state: { kind: window, size: 1s, grace: 200ms }
        results: { match: window, window_end: /end }
