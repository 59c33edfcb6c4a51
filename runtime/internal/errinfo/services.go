package errinfo

import (
	"errors"
	"reflect"
	"slices"
	"strings"
)

// redisReplies are the first words of the error replies that are about the server and not the command.
var redisReplies = map[string]Kind{
	"LOADING": Transient, "READONLY": Transient, "MASTERDOWN": Transient, "TRYAGAIN": Transient, "CLUSTERDOWN": Transient, "NOREPLICAS": Transient,
	"BUSY": Failure, "MISCONF": Failure, "OOM": Failure, "NOAUTH": Failure, "WRONGPASS": Failure, "MOVED": Failure, "ASK": Failure,
}

func redisKind(err error) Kind {
	reply, ok := find(err, func(err error) (error, bool) { return err, isRedisReply(err) })
	if !ok {
		return Unknown
	}
	text := strings.TrimPrefix(reply.Error(), "ERR ")
	word, _, _ := strings.Cut(text, " ")
	switch {
	case word == "redis:":
		return Unknown // the client's own, such as redis.Nil, which is no error reply
	case strings.HasPrefix(text, "max number of clients"):
		return Transient
	case redisReplies[word] != Unknown:
		return redisReplies[word]
	}
	return Answer
}

func isRedisReply(err error) bool {
	switch err.(type) { //nolint:errorlint // find walks the tree
	case interface{ RedisError() }, interface{ IsClusterDown() bool }: // go-redis; rueidis and its forks
		return true
	}
	pkg, name := typeName(err)
	// These hold a mere string, with no shape to go by.
	return name == "Error" && strings.HasSuffix(pkg, "/redigo/redis") ||
		(name == "SimpleError" || name == "BlobError") && strings.HasSuffix(pkg, "/radix/v4/resp/resp3")
}

// rpcCodes are the codes that say that a server is unwell, as twirp and then gRPC spell them.
var rpcCodes = map[string]Kind{
	"unavailable": Transient, "deadline_exceeded": Transient, "internal": Failure, "data_loss": Failure, "resource_exhausted": Failure,
	"Unavailable": Transient, "DeadlineExceeded": Transient, "Internal": Failure, "DataLoss": Failure,
}

// rpcKind reads the code of a twirp error, or of the gRPC status that a client passes on.
func rpcKind(err error) Kind {
	if AboutRequest(err) {
		return Unknown
	}
	kind, _ := find(err, func(err error) (Kind, bool) {
		// A wrapper's own refusal has a code too, which no server sent.
		if pkg, _ := typeName(err); strings.HasSuffix(pkg, "/runtime/resil") {
			return Unknown, true
		}
		if !isRPCError(err) || isConnectError(err) { // its description lists its codes
			return Unknown, false
		}
		return rpcCodes[rpcCode(err)], true
	})
	return kind
}

// resultOf calls a method that takes nothing and returns one value. For any other its result is invalid.
func resultOf(method reflect.Value) reflect.Value {
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return reflect.Value{}
	}
	return method.Call(nil)[0]
}

// awsTransient are the codes that the AWS SDK itself retries. Most come with the status 400.
var awsTransient = append([]string{"RequestTimeout", "RequestTimeoutException", "TransactionInProgressException", "PriorRequestNotComplete"}, awsThrottles...)

func awsKind(err error) Kind {
	var coded interface{ ErrorCode() string }
	var response interface{ HTTPStatusCode() int }
	switch isAWS := errors.As(err, &coded); {
	case isAWS && slices.Contains(awsTransient, coded.ErrorCode()), Has(err, hasTransientCode):
		return Transient
	case isAWS && errors.As(err, &response) && response.HTTPStatusCode()/100 == 4 && response.HTTPStatusCode() != tooManyRequests:
		return Answer
	}
	return Unknown
}

// hasTransientCode reads the field in which minio-go has S3's code.
func hasTransientCode(err error) bool {
	code := field(err, "Code")
	return code.Kind() == reflect.String && slices.Contains(awsTransient, code.String())
}
