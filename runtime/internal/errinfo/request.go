package errinfo

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// ownFaults are parts of the messages with which RPC libraries turn down one message or header, whatever
// the state of the server. They come with the codes Internal and ResourceExhausted, which otherwise mean illness.
var ownFaults = []string{
	// grpc-go
	"error while marshaling", "message larger than max", "message too large", "after decompression larger than max",
	"non-printable ASCII characters", "contains illegal characters", "there is an empty key in the header", "header list size to send violates",
	"Compressor is not installed", "no codec registered", "SendMsg called after CloseSend",
	// connect
	"marshal message", "exceeds sendMaxBytes", "is larger than configured max",
	// twirp
	"failed to marshal proto request", "failed to marshal json request",
}

// AboutRequest reports whether err is an RPC library's complaint about one
// message, such as its size or its encoding. It says nothing of the server's health.
func AboutRequest(err error) bool {
	return Has(err, func(err error) bool {
		return isRPCError(err) && slices.ContainsFunc(ownFaults, func(fault string) bool { return strings.Contains(err.Error(), fault) })
	})
}

func isRPCError(err error) bool {
	_, isTwirp := err.(interface{ MetaMap() map[string]string })
	return isTwirp || isConnectError(err) || reflect.ValueOf(err).MethodByName("GRPCStatus").IsValid()
}

// rpcCode returns the name of the code that an error of gRPC, connect or twirp has.
func rpcCode(err error) string {
	coded := reflect.ValueOf(err)
	status := resultOf(coded.MethodByName("GRPCStatus"))
	if status.IsValid() {
		coded = status
	}
	return fmt.Sprint(resultOf(coded.MethodByName("Code")))
}

func isConnectError(err error) bool {
	pkg, name := typeName(err)
	return pkg == "connectrpc.com/connect" && name == "Error"
}
