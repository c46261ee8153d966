//! The real binary on a real Apache Kafka. All tests are in one program, so that they share one broker.

mod aborts;
mod api;
mod cli;
mod configuration;
mod cutover;
mod demo;
mod drains;
mod failover;
mod fidelity;
mod flow;
mod overload;
mod raw_producer;
mod reader;
mod reload;
mod replays;
mod replicas;
mod variants;
