//! Takes connections, with TLS if it is set, and bounds how many there are and how long a client may dawdle.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use openssl::ssl::{Ssl, SslAcceptor};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_openssl::SslStream;

use super::problem::Problem;
use super::request::PATIENCE;
use super::routes;
use crate::replica::Replica;

/// The Kafka clients need file descriptors too, and 1,024 is a common limit.
const MAX_CONNECTIONS: usize = 256;
/// Beyond those, this many at a time are told why they are turned away, and the rest are just closed.
const MAX_REFUSALS: usize = 64;
const REFUSAL_TIME: Duration = Duration::from_secs(2);
const MAX_HEAD_BYTES: usize = 32 << 10;
/// This frees the place of a client that does not read its replies, and ends the use of a replaced certificate.
const LIFETIME: Duration = Duration::from_secs(300);
const LAST_REPLY: Duration = Duration::from_secs(60);

pub async fn serve(listener: TcpListener, replica: Arc<Replica>) {
    let (places, refusals) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Arc::new(Semaphore::new(MAX_REFUSALS)));
    let full = async || Problem::unavailable(format!("{MAX_CONNECTIONS} connections are open. Ask again later"));
    // A replica that seemed dead would be restarted, and so a crowd at the API would interrupt the stream.
    let (router, refusal) = (routes::router(replica.clone()), routes::liveness().fallback(full));
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(200)).await;
                continue;
            }
        };
        let tls = replica.settings().http.tls.as_ref().map(|tls| tls.acceptor.clone());
        let (place, router, most, keep_alive) = match places.clone().try_acquire_owned() {
            Ok(place) => (place, router.clone(), LIFETIME + LAST_REPLY, true),
            Err(_) => match refusals.clone().try_acquire_owned() {
                Ok(place) => (place, refusal.clone(), REFUSAL_TIME, false),
                Err(_) => continue,
            },
        };
        tokio::spawn(async move {
            let _held = place;
            if let Ok(Err(error)) = timeout(most, greet(stream, tls, router, keep_alive)).await {
                tracing::debug!("a connection has failed: {error}");
            }
        });
    }
}

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

async fn greet(stream: TcpStream, tls: Option<SslAcceptor>, router: Router, keep_alive: bool) -> Outcome {
    stream.set_nodelay(true)?;
    let Some(acceptor) = tls else { return converse(stream, router, keep_alive).await };
    let mut stream = SslStream::new(Ssl::new(acceptor.context())?, stream)?;
    timeout(PATIENCE, Pin::new(&mut stream).accept()).await??;
    converse(stream, router, keep_alive).await
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router, keep_alive: bool) -> Outcome {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_header_size(MAX_HEAD_BYTES).keep_alive(keep_alive);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    if let Ok(ended) = timeout(LIFETIME, connection.as_mut()).await {
        return Ok(ended?);
    }
    connection.as_mut().graceful_shutdown();
    Ok(connection.await?)
}
