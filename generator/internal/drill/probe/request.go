package probe

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Effect is what a request does to the dependency's data, by its protocol.
type Effect string

// The effects. A request that has none of them, such as a ping, has the empty one.
const (
	Reads      Effect = "reads"
	Deletes    Effect = "deletes"
	Overwrites Effect = "overwrites" // it replaces a whole record
	Changes    Effect = "changes"    // it sets part of a record, or one that expires, and may be repeated
	Adds       Effect = "adds"       // to send it twice is to apply it twice
	Commits    Effect = "commits"
	Unknown    Effect = "unknown"
)

// Request is what an attempt sends, without the user's data.
type Request struct {
	Protocol string `json:"-"`
	Verb     string `json:"-"`
	Effect   Effect `json:",omitempty"`
	// Keys are digests of what names its records, and Tables those of where they are, if the protocol has such places.
	Keys   []uint64 `json:",omitempty"`
	Tables []uint64 `json:",omitempty"`
	// Value is a digest of the whole value that it writes, if that is known.
	Value uint64 `json:",omitempty"`
	// Transaction numbers the one that it is part of, from 1.
	Transaction uint64 `json:",omitempty"`
	// Wrapped says that it is sent for a method of an annotated interface.
	Wrapped bool `json:",omitempty"`
	// Reports says that it carries the text of an injected error.
	Reports bool `json:",omitempty"`
}

// HTTP describes a request. Its body is nil if that cannot be read twice.
func HTTP(req *http.Request, body []byte) Request {
	r := Request{Protocol: "HTTP", Verb: req.Method, Keys: []uint64{keyOf(req.URL.Path)}, Tables: []uint64{keyOf(req.URL.Host)}, Reports: reports(body)}
	switch req.Method {
	case "":
		r.Verb, r.Effect = http.MethodGet, Reads
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		r.Effect = Reads
	case http.MethodDelete:
		r.Effect = Deletes
	case http.MethodPut:
		r.Effect = Overwrites
	default:
		r.Effect = Adds
		if req.Header.Get("Idempotency-Key") != "" || req.Header.Get("X-Idempotency-Key") != "" {
			r.Effect = Changes
		}
	}
	if body != nil {
		r.Value = keyOf(body)
	}
	return r
}

var (
	sqlNoise   = regexp.MustCompile(`(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/`)
	sqlVerb    = regexp.MustCompile(`[A-Z]+`)
	sqlWrite   = regexp.MustCompile(`\b(INSERT|UPDATE|DELETE|MERGE)\b`)
	sqlTable   = regexp.MustCompile("\\b(?:FROM|INTO|UPDATE|JOIN)\\s+(?:[\"`\\[]?\\w+[\"`\\]]?\\.)?[\"`\\[]?(\\w+)")
	sqlLiteral = regexp.MustCompile(`=\s*(?:'([^']*)'|(\d+))`)
	sqlUpsert  = regexp.MustCompile(`\b(OR\s+REPLACE|DO\s+UPDATE|DUPLICATE\s+KEY)\b`)
	sqlIfNew   = regexp.MustCompile(`\b(IGNORE|DO\s+NOTHING|NOT\s+EXISTS)\b`)
	sqlSum     = regexp.MustCompile("(\\w+)[\"`]?\\s*=\\s*(?:[\"`]?\\w+[\"`]?\\.)?[\"`]?(\\w+)[\"`]?\\s*[-+]")
)

// SQL describes a statement.
func SQL(statement string, args []any, transaction uint64) Request {
	words := strings.ToUpper(sqlNoise.ReplaceAllString(statement, " "))
	r := Request{Protocol: "SQL", Verb: sqlVerb.FindString(words), Keys: keysOf(args), Transaction: transaction, Reports: reports(statement) || reports(args...)}
	for _, table := range sqlTable.FindAllStringSubmatch(words, maxKeys) {
		r.Tables = append(r.Tables, keyOf(table[1]))
	}
	for _, literal := range sqlLiteral.FindAllStringSubmatch(statement, maxKeys) {
		r.Keys = append(r.Keys, keyOf(literal[1]+literal[2]))
	}
	accumulates := slices.ContainsFunc(sqlSum.FindAllStringSubmatch(words, -1), func(sum []string) bool { return sum[1] == sum[2] })
	switch {
	case r.Verb == "SELECT", r.Verb == "WITH" && !sqlWrite.MatchString(words):
		r.Effect = Reads
	case r.Verb == "DELETE", r.Verb == "TRUNCATE":
		r.Effect = Deletes
	case r.Verb == "COMMIT":
		r.Effect = Commits
	case (r.Verb == "UPDATE" || r.Verb == "INSERT") && accumulates:
		r.Effect = Adds
	case r.Verb == "REPLACE", r.Verb == "INSERT" && sqlUpsert.MatchString(words):
		r.Effect, r.Value = Overwrites, digest(args)
	case r.Verb == "UPDATE":
		r.Effect = Changes
	case r.Verb == "INSERT" && !sqlIfNew.MatchString(words):
		r.Effect = Adds
	case r.Verb == "WITH", r.Verb == "CALL", r.Verb == "MERGE":
		r.Effect = Unknown
	}
	return r
}

// redisCommands are those whose effect is plain. A script's, for one, is unknown.
var redisCommands = map[Effect][]string{
	Reads: strings.Fields(`GET MGET GETRANGE EXISTS TTL PTTL TYPE STRLEN KEYS SCAN HGET HMGET HGETALL HEXISTS HKEYS HVALS HLEN HSCAN LINDEX LLEN LRANGE
		SCARD SISMEMBER SMEMBERS SSCAN ZCARD ZCOUNT ZRANGE ZRANGEBYSCORE ZRANK ZREVRANGE ZSCAN ZSCORE XLEN XRANGE XREAD`),
	Deletes:    strings.Fields(`DEL UNLINK GETDEL HDEL LREM SREM ZREM XDEL`),
	Overwrites: strings.Fields(`SET MSET GETSET`),
	Changes:    strings.Fields(`SETEX PSETEX HSET HMSET LSET SADD ZADD`),
	Adds:       strings.Fields(`INCR INCRBY INCRBYFLOAT DECR DECRBY HINCRBY HINCRBYFLOAT ZINCRBY APPEND LPUSH RPUSH XADD PUBLISH`),
	"":         strings.Fields(`PING SETNX HSETNX EXPIRE PEXPIRE EXPIREAT PERSIST MULTI EXEC WATCH UNWATCH`),
}

// Redis describes a command, given with its name.
func Redis(args []any) Request {
	r := Request{Protocol: "Redis", Verb: strings.ToUpper(fmt.Sprint(args[0])), Effect: Unknown, Keys: keysOf(args[1:min(2, len(args))]), Reports: reports(args...)}
	for effect, commands := range redisCommands {
		if slices.Contains(commands, r.Verb) {
			r.Effect = effect
		}
	}
	switch r.Verb {
	case "DEL", "UNLINK", "MGET", "EXISTS":
		r.Keys = keysOf(args[1:])
	case "SET":
		if len(args) > 2 {
			r.Value = keyOf(args[2])
		}
		for _, option := range args[min(3, len(args)):] {
			switch strings.ToUpper(fmt.Sprint(option)) {
			case "NX":
				return Request{Protocol: r.Protocol, Verb: r.Verb, Keys: r.Keys}
			case "EX", "PX", "EXAT", "PXAT":
				r.Effect = Changes
			}
		}
	}
	return r
}

func reports(values ...any) bool {
	return slices.ContainsFunc(values, func(value any) bool {
		text, _ := value.(string)
		data, _ := value.([]byte)
		return strings.Contains(text, Mark) || bytes.Contains(data, []byte(Mark))
	})
}
