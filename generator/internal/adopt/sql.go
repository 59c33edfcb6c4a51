package adopt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/DataDog/go-sqllexer"
)

var (
	// sqlWrites are the words of a statement that changes something or takes a lock.
	sqlWrites = strings.Fields("insert update delete merge into share lock nextval")
	// Any function may write, so only these are passed: the keywords that come before a parenthesis, and the standard's pure functions.
	sqlHarmless = strings.Fields(`all and any array as between by case else except exists filter from group having in intersect join lateral like limit
		materialized not offset on or over row select some then union using values when where
		abs array_agg array_length avg bool_and bool_or cardinality cast ceil char coalesce concat count date date_part date_trunc decimal dense_rank
		extract floor greatest group_concat ifnull json_agg json_build_object jsonb_agg jsonb_build_object lag lead least length lower max min now nullif
		numeric plainto_tsquery rank round row_number row_to_json string_agg substr substring sum to_char to_tsquery to_tsvector trim unnest upper varchar`)
)

// isPlainSelect reports whether a query certainly changes nothing and takes no
// lock. Its dialect is not known, so that has to hold in each that it could be in.
func isPlainSelect(query string) bool {
	if !selectsOnly(query, sqllexer.DBMSMySQL) {
		return false
	}
	return selectsOnly(query, sqllexer.DBMSPostgres) || strings.Contains(query, "`") && !strings.ContainsAny(query, `\$`)
}

func selectsOnly(query string, dialect sqllexer.DBMSType) bool {
	code, ok := sqlCode(query, dialect)
	if !ok || len(code) == 0 || code[0].Value != "select" && code[0].Value != "with" {
		return false
	}
	for i, token := range code[1:] {
		before := code[i]
		switch {
		case before.Value == ";", before.Value == "next" && token.Value == "value":
			return false
		case token.Value == "(" && !isSymbol(before) && !slices.Contains(sqlHarmless, before.Value):
			return false
		case isQuoted(token):
		case strings.Contains(token.Value, ":="), slices.ContainsFunc(sqlWords(token.Value), func(word string) bool { return slices.Contains(sqlWrites, word) }):
			return false
		}
	}
	return true
}

// sqlCode returns a query's tokens in lower case, without spaces and comments. It
// fails if a server might end a quote or a comment elsewhere than the lexer has.
func sqlCode(query string, dialect sqllexer.DBMSType) (code []sqllexer.Token, ok bool) {
	lexer := sqllexer.New(query, sqllexer.WithDBMS(dialect))
	for token := lexer.Scan(); token.Type != sqllexer.EOF; token = lexer.Scan() {
		switch text := token.Value; token.Type {
		case sqllexer.SPACE:
		case sqllexer.COMMENT:
			// To MySQL, --1 is a number. PostgreSQL also ends a line at a carriage return.
			if !strings.HasPrefix(text+" ", "-- ") || strings.Contains(strings.TrimSuffix(text, "\r"), "\r") {
				return nil, false
			}
		case sqllexer.MULTILINE_COMMENT:
			// Only PostgreSQL nests comments, and MySQL and MariaDB run some.
			if strings.Contains(text[1:], "/*") || strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!") {
				return nil, false
			}
		case sqllexer.ERROR, sqllexer.UNKNOWN, sqllexer.INCOMPLETE_STRING, sqllexer.DOLLAR_QUOTED_STRING, sqllexer.DOLLAR_QUOTED_FUNCTION:
			return nil, false
		default:
			if isUnclear(*token) {
				return nil, false
			}
			code = append(code, sqllexer.Token{Type: token.Type, Value: strings.ToLower(text)})
		}
	}
	return code, true
}

// isUnclear recognises a quote whose end depends on the server's settings or on
// SQLite's [names], and a word or an operator into which the lexer has taken the start of a quote or a comment.
func isUnclear(token sqllexer.Token) bool {
	if isQuoted(token) {
		return strings.ContainsAny(token.Value, `\]`)
	}
	return strings.Contains(token.Value, "'") || strings.Count(token.Value, `"`)%2 == 1 || strings.Contains(token.Value, "--") || strings.Contains(token.Value, "/*")
}

func isQuoted(token sqllexer.Token) bool {
	return token.Type == sqllexer.STRING || token.Type == sqllexer.QUOTED_IDENT
}

// isSymbol reports whether a token cannot be the name of a function.
func isSymbol(token sqllexer.Token) bool {
	return !isQuoted(token) && token.Value != "]" && len(sqlWords(token.Value)) == 0
}

func sqlWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
