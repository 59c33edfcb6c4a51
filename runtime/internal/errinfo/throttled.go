package errinfo

import (
	"context"
	"errors"
	"slices"
)

// awsThrottles are the codes with which AWS says that a caller sends too much.
var awsThrottles = []string{
	"Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled", "RequestThrottledException",
	"TooManyRequestsException", "ProvisionedThroughputExceededException", "RequestLimitExceeded",
	"BandwidthLimitExceeded", "LimitExceededException", "SlowDown", "EC2ThrottledException",
}

// Throttled reports whether err says "too many requests". An RPC's "resource exhausted"
// does so only if it asks for a pause, since it is also the code of a message that is too large.
func Throttled(err error, asksForPause bool) bool {
	var aws interface{ ErrorCode() string }
	if errors.As(err, &aws) && slices.Contains(awsThrottles, aws.ErrorCode()) {
		return true
	}
	return Status(err) == tooManyRequests || asksForPause && Has(err, isResourceExhausted)
}

func isResourceExhausted(err error) bool {
	code := rpcCode(err)
	return code == "ResourceExhausted" || code == "resource_exhausted"
}

// ContextExpired reports whether err comes from a context whose deadline has passed. The timeouts
// of a dialer and of an http.Client match [context.DeadlineExceeded] too, but do not hold it.
func ContextExpired(err error) bool {
	return Has(err, func(err error) bool { return err == context.DeadlineExceeded }) //nolint:errorlint // matching is not enough
}
