// Package franzclient is franz-go's client, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/twmb/franz-go/pkg/kgo.Client --methods Close,CommitRecords,Flush,Ping,PollFetches,Produce,ProduceSync
package franzclient
