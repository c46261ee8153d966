//! Registries as they answer.

mod apicurio;
mod scripted;

use super::*;
use crate::payload::TimeField;
use crate::payload::tests::*;

fn client(url: &str) -> Arc<Registry> {
    Arc::new(Registry::new(&RegistrySettings { url: url.into(), credentials: None }))
}

#[track_caller]
fn assert_unavailable<T: fmt::Debug>(outcome: Result<T, FieldError>, expected: &str) {
    assert!(matches!(&outcome, Err(FieldError::Unavailable(why)) if why.contains(expected)), "{outcome:?}");
}
