package shape

import (
	"go/types"
	"regexp"
	"slices"
)

// This file has what names suggest about the errors of a library that has no description.

var (
	answerWords = regexp.MustCompile(`NotFound|NotExist|No(Such|Rows|Record|Result|Match)|Exists|Already|Duplicate|Conflict|Invalid|Validation|Missing|` +
		`Miss$|Expired|Declined|Insufficient|OutOfStock|Denied|Forbidden|Unauthori[sz]ed|TooLarge|TooLong`)
	serverWords = regexp.MustCompile(`Conn|Deadline|Host|Leader|Repl(y|ica)|Response|Server|Timeout|Unavailable|Upstream`)
)

// LooksLikeAnswer reports whether an error's name suggests a healthy server's answer.
// No word of it may point at the server or the network.
func LooksLikeAnswer(name string) bool {
	return answerWords.MatchString(name) && !serverWords.MatchString(name)
}

var failureWords = regexp.MustCompile(`RateLimit|Throttl|TooManyRequests|Overload|Conn(ection)?(Failed|Refused|Lost|Reset)|NotConnected|NotEnoughReplicas|NotLeader|` +
	`(Request|Dial|Connect|Pool|Server)Time(d?O|o)ut|(OutOf|No)(Brokers|Servers|Hosts|Nodes|Connections|Leader)|` +
	`^(Is|Err)*(Service|Server|Broker|Leader|Cluster|Upstream)?(Unavailable|NotAvailable)(Error)?$`)

// LooksLikeFailure reports whether the name of an error or a predicate says that
// the server is unwell. It goes only by words that can mean nothing else.
func LooksLikeFailure(name string) bool { return failureWords.MatchString(name) }

var failureClasses = []string{"IsDataLoss", "IsInternal", "IsResourceExhausted"}

// IsFailureClass reports whether a predicate in a package of errors is named after an RPC code that HTTP's 429 and 5xx become.
func IsFailureClass(name string) bool { return slices.Contains(failureClasses, name) }

var holdsErrors = regexp.MustCompile(`/errdefs$|^[^/]+\.[^/]+(/[^/]+){2,}/\w*err(or)?s?$`)

// LooksLikeErrorPackage reports whether an import path suggests a package that holds a client's errors.
// It leaves out packages called errors that are a module of their own: those make errors, and declare none.
func LooksLikeErrorPackage(path string) bool { return holdsErrors.MatchString(path) }

var statusCodeNames = []string{"StatusCode", "HTTPStatusCode"}

// HasStatusCode reports whether an error type has a field or a method that, by its name, gives an HTTP status.
func HasStatusCode(t types.Type) bool {
	return slices.ContainsFunc(statusCodeNames, func(name string) bool {
		found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return found != nil
	})
}
