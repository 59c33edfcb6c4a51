package adopt

import (
	"fmt"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// Advice returns what the user should know about the interface, in lines of text.
func (i *Interface) Advice() string {
	var text strings.Builder
	text.WriteString(i.Coverage)
	for _, reason := range i.LeftOut {
		fmt.Fprintf(&text, "Left out %s.\n", reason)
	}
	fmt.Fprintf(&text, "Wrap the client where you make it:\n\n\twrapped, err := %s(reg, plain)\n", i.Constructor)
	if i.Hidden != "" {
		fmt.Fprintf(&text, "\nWarning: %s\n\t%s\n", strings.ReplaceAll(i.Hidden, "\n", "\n\t"), hidden.Fix)
	}
	if i.LikelyIdempotent != nil {
		fmt.Fprintf(&text, "\nNothing is retried yet. By their names, these methods may be idempotent.\n"+
			"Keep those that are safe to repeat, and add above the interface:\n\n\t//resil:retry\n\t//resil:method %s idempotent\n",
			strings.Join(i.LikelyIdempotent, ","))
	}
	return text.String()
}

// coverage says how many of a client's methods are guarded, and names the others by their reason.
func coverage(client *model.Client) string {
	var reasons []string
	names := make(map[string][]string)
	for _, m := range client.Methods {
		reason := strings.TrimPrefix(m.Unguarded(), "skipped: ")
		if names[reason] = append(names[reason], m.Name); reason != "" && len(names[reason]) == 1 {
			reasons = append(reasons, reason)
		}
	}
	text := fmt.Sprintf("%s: guarded %d of %d methods.\n", client.Interface.Name(), len(names[""]), len(client.Methods))
	for _, reason := range reasons {
		text += fmt.Sprintf("Not guarded, because %s: %s.\n", reason, strings.Join(names[reason], ", "))
	}
	return text
}
