package kafkaclient

import (
	"net"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
)

const topic = "notes"

// broker speaks just enough of Kafka's protocol to keep one partition.
type broker struct {
	addr *net.TCPAddr
	log  suite.Store
}

func serve(t *testing.T) string {
	listener := suite.Listen(t)
	b := &broker{addr: listener.Addr().(*net.TCPAddr)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.converse(conn)
		}
	}()
	return b.addr.String()
}

func (b *broker) converse(conn net.Conn) {
	defer conn.Close()
	for {
		version, id, _, request, err := protocol.ReadRequest(conn)
		if err != nil || protocol.WriteResponse(conn, version, id, b.answer(request)) != nil {
			return
		}
	}
}

func (b *broker) answer(request protocol.Message) protocol.Message {
	switch request := request.(type) {
	case *metadata.Request:
		return &metadata.Response{
			Brokers: []metadata.ResponseBroker{{Host: b.addr.IP.String(), Port: int32(b.addr.Port)}},
			Topics:  []metadata.ResponseTopic{{Name: topic, Partitions: []metadata.ResponsePartition{{}}}},
		}
	case *produce.Request:
		records := request.Topics[0].Partitions[0].RecordSet.Records
		for record, err := records.ReadRecord(); err == nil; record, err = records.ReadRecord() {
			b.log.Add(string(suite.Must(protocol.ReadAll(record.Value))))
		}
		return &produce.Response{Topics: []produce.ResponseTopic{{Topic: topic, Partitions: []produce.ResponsePartition{{}}}}}
	case *listoffsets.Request:
		var partition listoffsets.ResponsePartition
		if request.Topics[0].Partitions[0].Timestamp == kafka.LastOffset {
			partition.Offset = int64(len(b.log.All()))
		}
		return &listoffsets.Response{Topics: []listoffsets.ResponseTopic{{Topic: topic, Partitions: []listoffsets.ResponsePartition{partition}}}}
	case *fetch.Request:
		return b.fetch(request.Topics[0].Partitions[0].FetchOffset)
	}
	return &apiversions.Response{ApiKeys: []apiversions.ApiKeyResponse{
		{ApiKey: int16(protocol.Produce), MaxVersion: 7}, {ApiKey: int16(protocol.Fetch), MaxVersion: 10},
		{ApiKey: int16(protocol.ListOffsets), MaxVersion: 1}, {ApiKey: int16(protocol.Metadata), MaxVersion: 1},
	}}
}

// fetch returns the whole log, as a broker may: a reader passes over what is before its offset.
func (b *broker) fetch(offset int64) *fetch.Response {
	var records []protocol.Record
	for i, text := range b.log.All() {
		records = append(records, protocol.Record{Offset: int64(i), Value: protocol.NewBytes([]byte(text))})
	}
	if offset >= int64(len(records)) {
		time.Sleep(50 * time.Millisecond)
	}
	return &fetch.Response{Topics: []fetch.ResponseTopic{{Topic: topic, Partitions: []fetch.ResponsePartition{{
		HighWatermark: int64(len(records)), RecordSet: protocol.RecordSet{Version: 2, Records: protocol.NewRecordReader(records...)},
	}}}}}
}
