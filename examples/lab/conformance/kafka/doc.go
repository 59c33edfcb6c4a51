// Package kafkaclient is kafka-go, as resilgen init wraps it.
//
//	reader.go: resilgen init github.com/segmentio/kafka-go.Reader
//	writer.go: resilgen init github.com/segmentio/kafka-go.Writer
package kafkaclient
