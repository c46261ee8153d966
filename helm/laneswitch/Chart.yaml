# Both versions are those of Cargo.toml.
apiVersion: v2
name: laneswitch
description: Moves a live Kafka stream from one job to another with nothing lost, repeated or reordered
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords: [kafka, flink, streaming, blue-green, exactly-once]
annotations:
  licenses: Apache-2.0
