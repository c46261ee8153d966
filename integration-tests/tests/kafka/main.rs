//! The real binary on a real Apache Kafka. All tests are in one program, so that they share one broker.

mod aborts;
mod aggregates;
mod api;
mod cli;
mod configuration;
mod control_topic;
mod cutover;
mod demo;
mod drains;
mod failover;
mod fidelity;
mod fields;
mod flow;
mod nudges;
mod overload;
mod poison;
mod raw_producer;
mod reader;
mod reload;
mod replays;
mod replicas;
mod resets;
mod retention;
mod variants;
mod windows;
