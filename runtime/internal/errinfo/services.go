package errinfo

import (
	"errors"
	"reflect"
	"strings"
)

// redisReplies are the first words of the error replies that are about the server and not the command.
var redisReplies = map[string]Kind{
	"LOADING": Transient, "READONLY": Transient, "MASTERDOWN": Transient, "TRYAGAIN": Transient, "CLUSTERDOWN": Transient, "NOREPLICAS": Transient,
	"BUSY": Failure, "MISCONF": Failure, "OOM": Failure, "NOAUTH": Failure, "WRONGPASS": Failure, "MOVED": Failure, "ASK": Failure,
}

func redisKind(err error) Kind {
	var reply interface {
		error
		RedisError()
	}
	if !errors.As(err, &reply) {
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

// awsTransient are the codes that the AWS SDK itself retries. Most come with the status 400.
var awsTransient = map[string]bool{
	"RequestTimeout": true, "RequestTimeoutException": true,
	"Throttling": true, "ThrottlingException": true, "ThrottledException": true, "RequestThrottled": true, "RequestThrottledException": true,
	"TooManyRequestsException": true, "ProvisionedThroughputExceededException": true, "TransactionInProgressException": true,
	"RequestLimitExceeded": true, "BandwidthLimitExceeded": true, "LimitExceededException": true, "SlowDown": true,
	"PriorRequestNotComplete": true, "EC2ThrottledException": true,
}

func awsKind(err error) Kind {
	var coded interface{ ErrorCode() string }
	var response interface{ HTTPStatusCode() int }
	switch isAWS := errors.As(err, &coded); {
	case isAWS && awsTransient[coded.ErrorCode()], has(err, hasTransientCode):
		return Transient
	case isAWS && errors.As(err, &response) && response.HTTPStatusCode()/100 == 4 && response.HTTPStatusCode() != tooManyRequests:
		return Answer
	}
	return Unknown
}

const tooManyRequests = 429

// hasTransientCode reads the field in which minio-go has S3's code.
func hasTransientCode(err error) bool {
	code := field(err, "Code")
	return code.Kind() == reflect.String && awsTransient[code.String()]
}
