// Package idwell makes unique, rising 64-bit IDs in this process, from ranges
// that an idwell server has reserved for it.
//
// [Snowflakes] hold a time, a node number and a sequence number. The server
// leases the node number, so nobody has to choose one. [Tickets] count up. Each
// takes its name from a pool, which an operator makes with "idwell pool create",
// and needs a server that was started with "idwell serve --spans".
//
// Open one generator for each pool, share it between goroutines, and close it
// when the program ends. No clock, pause, crash or lost request can make it
// repeat an ID. A copy of the process's memory can, so open it after a VM
// snapshot has been restored, not before it is taken.
//
// Every error is an [*Error].
package idwell
