//! A service that keys its orders by a pool's Snowflakes, and their customers by v7 UUIDs.
//!
//! `DATABASE_URL` names the PostgreSQL that holds both the tables and the pool. `LISTEN` is the address to serve on.

use std::error::Error;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use idwell::{Id64, Layout, Uuid};
use idwell_pool::{Generator, PoolOptions};
use serde::Serialize;
use sqlx::PgPool;

// The lock lets several copies start at once.
const SCHEMA: &str = "
    SELECT pg_advisory_xact_lock(1);
    CREATE TABLE IF NOT EXISTS customers (id uuid PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, customer uuid NOT NULL REFERENCES customers)";

#[derive(Clone)]
struct Shop {
    database: PgPool,
    /// Clones share one slot.
    order_ids: Generator,
}

#[derive(Serialize)]
struct Order {
    /// A string in JSON, so that JavaScript cannot round it.
    id: Id64,
    customer: Uuid,
}

type Reply<T> = Result<Json<T>, StatusCode>;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to a postgres:// URL")?;
    let database = PgPool::connect(&url).await?;
    sqlx::raw_sql(SCHEMA).execute(&database).await?;

    let store = idwell_pool::connect(&url)?;
    store.create("orders", &Layout::TWITTER.into(), &PoolOptions::new())?;
    let order_ids = store.open("orders")?;

    let routes = Router::new()
        .route("/customers", post(add_customer))
        .route("/customers/{id}/orders", post(add_order))
        .route("/orders/{id}", get(order))
        .with_state(Shop { database, order_ids: order_ids.clone() });
    let address = std::env::var("LISTEN").unwrap_or_else(|_| "127.0.0.1:3000".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    let stop = stop_signal()?;
    println!("listening on {}", listener.local_addr()?);
    axum::serve(listener, routes).with_graceful_shutdown(stop).await?;

    // Otherwise the slot stays held until its window ends.
    Ok(order_ids.close()?)
}

async fn add_customer(State(shop): State<Shop>) -> Reply<Uuid> {
    let id = idwell::uuid::v7();
    let insert = sqlx::query("INSERT INTO customers VALUES ($1)").bind(id);
    insert.execute(&shop.database).await.map_err(unavailable)?;
    Ok(Json(id))
}

async fn add_order(State(shop): State<Shop>, Path(customer): Path<Uuid>) -> Reply<Order> {
    let id = shop.order_ids.generate_async().await.map_err(unavailable)?;
    let insert = sqlx::query("INSERT INTO orders SELECT $1, id FROM customers WHERE id = $2");
    let done =
        insert.bind(i64::from(id)).bind(customer).execute(&shop.database).await.map_err(unavailable)?;
    if done.rows_affected() == 0 { Err(StatusCode::NOT_FOUND) } else { Ok(Json(Order { id, customer })) }
}

async fn order(State(shop): State<Shop>, Path(id): Path<Id64>) -> Reply<Order> {
    let select = sqlx::query_scalar("SELECT customer FROM orders WHERE id = $1").bind(i64::from(id));
    let customer = select.fetch_optional(&shop.database).await.map_err(unavailable)?;
    Ok(Json(Order { id, customer: customer.ok_or(StatusCode::NOT_FOUND)? }))
}

fn unavailable(error: impl Error) -> StatusCode {
    eprintln!("{error}");
    StatusCode::SERVICE_UNAVAILABLE
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
