/**
 * Unique IDs, made in this process from ranges that an idwell server has reserved.
 *
 * <p>Build {@link idwell.Options}, open {@link idwell.Snowflakes} or {@link idwell.Tickets} once
 * for each pool, and share the object between threads. The server needs {@code --spans}.
 */
package idwell;
