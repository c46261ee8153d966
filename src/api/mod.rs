//! The REST API. Any replica answers any request.

mod access;
mod bodies;
mod connections;
mod object;
mod openapi;
mod problem;
mod request;
mod routes;
mod scrape;
mod views;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use tokio::runtime::Runtime;

use crate::replica::Replica;

pub use routes::description;

/// Serves until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    runtime: Option<Runtime>,
}

impl Server {
    pub fn start(replica: Arc<Replica>) -> std::io::Result<Self> {
        let listener = TcpListener::bind(replica.settings().http.listen)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("http").enable_all().build()?;
        let listener = {
            let _within = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(connections::serve(listener, replica));
        Ok(Server { address, runtime: Some(runtime) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
