//! Learns how lanes behave, and predicts what a switch between two will cost. Like all decisions, these are pure.

pub mod prediction;
pub mod profiler;
