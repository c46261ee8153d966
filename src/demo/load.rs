//! Writes numbered inputs to a source at a steady rate.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::task::Task;
use crate::kafka::Connection;
use crate::kafka::plain::{Message, Producer};

const KEYS: u64 = 64;

/// Input number `id`. A key always goes to the same one of the first `partitions`.
pub fn input(id: u64, partitions: i32) -> Message {
    let key = id % KEYS;
    Message {
        partition: key as i32 % partitions,
        key: Some(format!("k{key}").into()),
        value: Some(json!({ "id": id, "key": key }).to_string().into()),
        ..Message::default()
    }
}

/// `None` for a record that is not such an input.
pub fn id_and_key(input: &Message) -> Option<(u64, u64)> {
    let value: Value = serde_json::from_slice(input.value.as_deref()?).ok()?;
    Some((value["id"].as_u64()?, value["key"].as_u64()?))
}

pub struct Load(Task<usize>);

impl Load {
    /// `rate` is in records a second. Ids count from 0.
    pub fn start(connection: &Connection, topic: &str, partitions: i32, rate: u32) -> anyhow::Result<Self> {
        let (producer, topic) = (Producer::patient(connection)?, topic.to_string());
        Ok(Load(Task::start("load", move |stop| {
            let (began, mut sent) = (Instant::now(), 0);
            while !stop.wait(Duration::from_millis(2)) {
                while (sent as f64) < began.elapsed().as_secs_f64() * f64::from(rate) {
                    producer.send(&topic, &input(sent as u64, partitions))?;
                    sent += 1;
                }
            }
            producer.flush(Duration::from_secs(30))?;
            Ok(sent)
        })))
    }

    /// Gives the number of inputs written.
    pub fn finish(mut self) -> anyhow::Result<usize> {
        self.0.finish()
    }
}
