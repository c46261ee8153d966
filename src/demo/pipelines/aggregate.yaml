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
        state: { kind: aggregate, history: all }
      new:
        group: NAME.new.job
        state: { kind: aggregate, history: all }
