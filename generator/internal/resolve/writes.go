package resolve

import (
	"go/types"
	"slices"
	"strings"

	"github.com/resilgen/resilgen/generator/internal/model"
	"github.com/resilgen/resilgen/generator/internal/shape"
	"github.com/resilgen/resilgen/runtime/directive"
)

// resolveWrites works out which answers of stale each of the client's writes makes doubtful.
func (c *clientResolver) resolveWrites() {
	reusing := slices.DeleteFunc(slices.Clone(c.Methods), func(m *model.Method) bool { return m.Reuse == nil })
	if len(reusing) == 0 {
		return
	}
	reads := slices.DeleteFunc(slices.Clone(reusing), func(m *model.Method) bool { return m.Policy.Stale == nil })
	unsafe, read := directive.Coalesce, reusing[0]
	if len(reads) > 0 {
		unsafe, read = directive.Stale, reads[0]
	}
	for _, m := range c.Methods {
		if m.Readonly || m.Forwarded == unresolved || m.Shape.ChangesNothing(m.Name) {
			continue
		}
		m.Write = &model.Write{Data: m.Shape.DataParams()}
		for _, read := range reads {
			m.Write.Forgets = append(m.Write.Forgets, forgetting(m, read))
		}
		for i, standIn := range m.Shape.Transactions {
			if standIn == nil || !m.Guarded() {
				c.findings.Errorf(m.Pos, "run the transaction in a callback, or guard the method and return an interface that no method takes back; "+
					"say //resil:readonly if no transaction changes those answers",
					"%s: %s is unsafe: the Commit of a %s cannot be seen, so %s could serve what it has changed", m.Name, unsafe, c.show(m.Shape.Values[i]), read.Name)
			}
		}
	}
}

// scalar is a parameter, or a field of one, that could name a record.
type scalar struct {
	name string // in lower case
	shape.Path
}

func (s scalar) isParam() bool { return s.Text("") == "" }

// scalarsOf returns the method's parameters, and then their fields.
func scalarsOf(m *model.Method) []scalar {
	var params, fields []scalar
	for i := range m.Shape.Params().Len() {
		for _, path := range m.Shape.Scalars(i, m.Client.Package.Types) {
			text := strings.ToLower(path.Text(m.Shape.Params().At(i).Name()))
			s := scalar{text[strings.LastIndex(text, ".")+1:], path}
			if s.isParam() {
				params = append(params, s)
			} else {
				fields = append(fields, s)
			}
		}
	}
	return append(params, fields...)
}

// in returns the value with s's name and type, or nil.
func (s scalar) in(others []scalar) *scalar {
	i := slices.IndexFunc(others, func(other scalar) bool { return other.name == s.name && types.Identical(other.Type, s.Type) })
	if i < 0 || s.name == "" || s.name == "_" {
		return nil
	}
	return &others[i]
}

// forgetting matches a write to a read by the names and types of their values.
// Where the signatures show that a match could miss a changed answer, all are forgotten.
func forgetting(write, read *model.Method) model.Forgetting {
	everything := model.Forgetting{Read: read}
	f, ours, theirs := everything, scalarsOf(write), scalarsOf(read)
	var names []string
	for _, s := range identity(write, ours, theirs) {
		match := s.in(theirs)
		if match == nil {
			break
		}
		// Merge(id, otherID) changes two records.
		another := slices.ContainsFunc(ours, func(t scalar) bool {
			return t.isParam() && t.Root != s.Root && strings.HasSuffix(t.name, s.name) && types.Identical(t.Type, s.Type)
		})
		// Children(id) lists other records than its own, and a saved record may have left the list ByRole(role).
		if another || (s.name == "id" || !s.isParam()) && slices.ContainsFunc(read.Shape.Values, isListOfRecords) {
			return everything
		}
		names, f.InWrite, f.InRead = append(names, s.name), append(f.InWrite, s.Path), append(f.InRead, match.Path)
	}
	f.Names = strings.Join(names, ",")
	return f
}

// identity returns the values that say which record a write changes, the widest
// first, and not what it changes it to: the role in SetRole(user, role) would miss the old one.
func identity(write *model.Method, ours, theirs []scalar) []scalar {
	params := slices.DeleteFunc(slices.Clone(ours), func(s scalar) bool { return !s.isParam() })
	if i := slices.IndexFunc(ours, func(s scalar) bool { return s.name == "id" }); i >= 0 && (ours[i].isParam() || len(params) == 0 || ours[i].in(theirs) != nil) {
		return ours[i : i+1]
	}
	if len(params) == 0 {
		i := slices.IndexFunc(ours, func(s scalar) bool { return s.in(theirs) != nil })
		return ours[max(0, i) : i+1]
	}
	if last := params[len(params)-1]; len(params) > 1 && last.Root == write.Shape.Params().Len()-1 && !shape.LooksLikeRemoval(write.Name) {
		return params[:len(params)-1]
	}
	return params
}

func isListOfRecords(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && !types.Identical(slice.Elem(), types.Typ[types.Byte])
}
