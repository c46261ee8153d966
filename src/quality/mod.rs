//! Learns how lanes behave, compares their results, and predicts what a switch will cost. Like all decisions, these are pure.

pub mod comparison;
pub mod prediction;
pub mod profiler;
