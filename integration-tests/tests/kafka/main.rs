//! The real binary on a real Apache Kafka. All tests are in one program, so that they share one broker.

mod api;
mod cli;
mod configuration;
mod cutover;
mod demo;
mod drains;
mod fidelity;
mod flow;
mod raw_producer;
mod reload;
mod replicas;
mod variants;
