//! Makes every Kafka client, so that none can be without the OAuth tokens that it needs.

use std::ops::Deref;

use rdkafka::admin::AdminClient;
use rdkafka::bindings::rd_kafka_t;
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::{Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

use super::oauth::Endpoint;
use super::supplier::Subscription;

/// One of rdkafka's clients.
pub(super) struct Client<T> {
    // It must end before the client does.
    _tokens: Option<Subscription>,
    inner: T,
}

pub(super) struct Config {
    pub properties: ClientConfig,
    pub endpoint: Option<Endpoint>,
}

impl Config {
    pub fn set_log_level(mut self, level: RDKafkaLogLevel) -> Self {
        self.properties.set_log_level(level);
        self
    }

    pub fn create_with_context<C, T>(self, context: C) -> KafkaResult<Client<T>>
    where
        C: ClientContext,
        T: FromClientConfigAndContext<C> + Native,
    {
        let inner: T = self.properties.create_with_context(context)?;
        // SAFETY: the subscription is dropped first, and nothing can take the client out from beside it.
        let tokens = self.endpoint.map(|endpoint| unsafe { Subscription::new(endpoint, inner.native()) });
        Ok(Client { _tokens: tokens.transpose().map_err(KafkaError::ClientCreation)?, inner })
    }
}

impl<T> Deref for Client<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

pub(super) trait Native {
    /// It is live for as long as `self` is.
    fn native(&self) -> *mut rd_kafka_t;
}

impl<C: ConsumerContext> Native for BaseConsumer<C> {
    fn native(&self) -> *mut rd_kafka_t {
        self.client().native_ptr()
    }
}

impl<C: ProducerContext + 'static> Native for ThreadedProducer<C> {
    fn native(&self) -> *mut rd_kafka_t {
        self.client().native_ptr()
    }
}

impl<C: ClientContext> Native for AdminClient<C> {
    fn native(&self) -> *mut rd_kafka_t {
        self.inner().native_ptr()
    }
}
