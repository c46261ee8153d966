//! Places in topics and in a pipeline's history, each with its own type so that they cannot be mixed up.

use serde::{Deserialize, Serialize};

pub type Partition = i32;

macro_rules! counter {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl $name {
            pub fn next(self) -> Self {
                Self(self.0.saturating_add(1))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

counter! {
    /// An offset in a source partition.
    SourceOffset
}
counter! {
    /// An offset in a partition of a lane's input or output.
    LaneOffset
}
counter! {
    /// Numbers a pipeline's plans, from 1.
    Sequence
}
counter! {
    /// Numbers a pipeline's attempts to switch. A lane serves under the epoch of the attempt that brought it in.
    Epoch
}
