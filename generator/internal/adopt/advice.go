package adopt

import (
	"fmt"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/hidden"
)

// Advice returns what the user should know about the plan, in lines of text.
func (p Plan) Advice() string {
	var text strings.Builder
	for _, reason := range p.LeftOut {
		fmt.Fprintf(&text, "Left out %s.\n", reason)
	}
	if p.Hidden != "" {
		fmt.Fprintf(&text, "\nWarning: %s\n\t%s\n", strings.ReplaceAll(p.Hidden, "\n", "\n\t"), hidden.Fix)
	}
	if p.LikelyIdempotent != nil {
		fmt.Fprintf(&text, "\nNothing is retried yet. By their names, these methods may be idempotent.\n"+
			"Keep those that are safe to repeat, and add above the interface:\n\n\t//resil:retry\n\t//resil:method %s idempotent\n",
			strings.Join(p.LikelyIdempotent, ","))
	}
	return text.String()
}
