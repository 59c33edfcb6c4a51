package adopt

import (
	"fmt"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/hidden"
	"github.com/resilgen/resilgen/generator/internal/library"
	"github.com/resilgen/resilgen/generator/internal/model"
)

// Advice returns what the user should know about the interface, in lines of text.
func (i *Interface) Advice() string {
	var text strings.Builder
	text.WriteString(i.Coverage + i.Untimed)
	for _, reason := range i.LeftOut {
		fmt.Fprintf(&text, "Left out %s.\n", reason)
	}
	if i.Constructor != "" {
		fmt.Fprintf(&text, "Wrap the client where you make it:\n\n\twrapped, err := %s(reg, plain)\n", i.Constructor)
	}
	if i.Hidden != "" {
		fmt.Fprintf(&text, "\nWarning: %s\n\t%s\n", strings.ReplaceAll(i.Hidden, "\n", "\n\t"), hidden.Fix)
	}
	if i.LikelyIdempotent != nil {
		fmt.Fprintf(&text, "\nThese methods are not retried, but by their names they may be idempotent.\n"+
			"Keep those that are safe to repeat, and add above the interface:\n\n\t//resil:retry\n\t//resil:method %s idempotent\n",
			strings.Join(i.LikelyIdempotent, ","))
	}
	return text.String() + i.Unjudged
}

// coverage says how many of a client's methods are guarded, and names the others by their reason.
func coverage(client *model.Client) string {
	var unguarded grouped[string]
	guarded := 0
	for _, m := range client.Methods {
		if reason := m.Unguarded(); reason != "" {
			unguarded.add(strings.TrimPrefix(reason, "skipped: "), m.Name)
		} else {
			guarded++
		}
	}
	return fmt.Sprintf("%s: guarded %d of %d methods.\n", client.Interface.Name(), guarded, len(client.Methods)) + describeGroups(unguarded, "Not guarded, because %s: %s.\n")
}

// untimed names the guarded methods that get no timeout, or one that cuts nothing, by their reason.
func untimed(methods []method) string {
	var off, observed grouped[string]
	for _, m := range methods {
		if m.timeout.off {
			off.add(m.timeout.why, m.fn.Name())
		} else if m.timeout.observed {
			observed.add(m.timeout.why, m.fn.Name())
		}
	}
	return describeGroups(off, "No timeout for %[2]s: %[1]s.\n") + describeGroups(observed, "The timeout is only observed for %[2]s: %[1]s.\n")
}

// describeGroups formats each reason and the names of its methods.
func describeGroups(byReason grouped[string], format string) (text string) {
	for _, reason := range byReason.keys {
		text += fmt.Sprintf(format, reason, strings.Join(byReason.names[reason], ", "))
	}
	return text
}

// mostErrorsNamed keeps the advice readable for a package with dozens of errors.
const mostErrorsNamed = 8

// unjudged says what a description would have settled, and what to write for each. If the client has one, it says what that leaves out.
func (a *adoption) unjudged() string {
	if l := library.Declaring(a.object.Pkg().Path()); l != nil && l.Unseen != "" {
		return fmt.Sprintf("\nWith %s, the wrapper does not see %s.\n", l.Title, l.Unseen)
	} else if a.described {
		return ""
	}
	others := a.declaredErrors(a.object.Pkg()).others
	var names []string
	for _, obj := range others[:min(len(others), mostErrorsNamed)] {
		names = append(names, obj.Name())
	}
	errors := "its own errors"
	if len(others) > mostErrorsNamed {
		errors = fmt.Sprintf("%s and %d more errors", strings.Join(names, ", "), len(others)-mostErrorsNamed)
	} else if names != nil {
		errors = strings.Join(names, ", ")
	}
	if packages := a.errorPackages(a.object.Pkg().Path()); packages != nil {
		errors += ", or the errors of " + strings.Join(packages, " and ")
	}
	return fmt.Sprintf(`
No description covers %s, so init could not judge:
- %s. Retry and the breaker ignore one that holds no status or network error, until you sort it:
	//resil:expect E      an answer, such as "not found"
	//resil:transient E   another attempt may succeed
	//resil:failure E     the dependency is unwell
- whether a healthy call can outlast the timeout. If M may: //resil:method M timeout mode=observe
- whether it retries by itself. If so, turn that off before you add retry.
`, a.object.Name(), errors) + a.transportAdvice()
}
