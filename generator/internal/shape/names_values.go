package shape

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// This file has what the names of parameters, fields, variables and their types suggest.

var waitField = regexp.MustCompile(`(?i)^((Max)?Wait(Time|Timeout)?(Seconds)?|Block|(Long)?Poll(Timeout|Duration))$`)

// SaysHowLongToWait recognises the parameter of a blocking call: a timeout, or options with a time to wait.
func SaysHowLongToWait(param *types.Var) bool {
	t := param.Type()
	if Is(t, "time", "Duration") {
		return param.Name() == "timeout" || waitField.MatchString(param.Name())
	}
	t = gotype.Pointee(t)
	options, ok := t.Underlying().(*types.Struct)
	// Elsewhere than in options, a Timeout may be a setting of the thing that is being created.
	areOptions := strings.HasSuffix(t.String(), "Options") || strings.HasSuffix(t.String(), "Opts")
	return ok && slices.ContainsFunc(slices.Collect(options.Fields()), func(field *types.Var) bool {
		return areOptions && field.Name() == "Timeout" || waitField.MatchString(field.Name()) && (Is(field.Type(), "time", "Duration") || strings.HasSuffix(field.Name(), "Seconds"))
	})
}

// isOption recognises the interfaces that are applied to each attempt's own settings.
func isOption(t types.Type) bool {
	_, name := nameOf(t)
	return strings.Contains(name, "Opt")
}

// vague are the words that could stand for any dependency.
var vague = strings.Fields(`api app base cli client clients cmd common config conn connection database default dial drv driver
	get grpc handle handler handlers http https impl init internal lib main make must new open pkg pool proxy rdb redis res resp result
	routes rpc server service sql svc tmp transport util utils`)

// IsVague reports whether a word of a name, in lower case, says nothing about which dependency is meant.
func IsVague(word string) bool { return slices.Contains(vague, word) }
