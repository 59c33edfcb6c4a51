// Package kafkaclient is kafka-go, as resilgen init wraps it.
package kafkaclient
