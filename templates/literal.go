package templates

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// A literal with more fields than fit on a line is broken into shorter ones. An error list is as wide as several.
const fieldsOnOneLine, fieldsOnEachLine, widthOfList = 5, 4, 3

// literal renders one part of p, such as its *resilimpl.Retry, with on as that
// part's error list. It goes by the struct, so a new key needs nothing here.
func (w *wrapper) literal(part reflect.Value, on []Matcher, p Policy) jen.Code {
	head := jen.Null()
	if part.Kind() == reflect.Pointer {
		head, part = jen.Op("&"), part.Elem()
	}
	head.Add(w.im.ref(pkgImpl, part.Type().Name()))
	var fields []jen.Code
	for f, value := range part.Fields() {
		if !value.IsZero() {
			fields = append(fields, field(f.Name, w.constant(value.Interface())))
		}
	}
	var list []jen.Code
	if on != nil {
		list = append(list, field("On", w.matchers(on, p)))
	}
	if len(fields)+widthOfList*len(list) <= fieldsOnOneLine {
		return head.Values(append(fields, list...)...)
	}
	var lines []jen.Code
	for line := range slices.Chunk(fields, fieldsOnEachLine) {
		lines = append(lines, jen.List(line...))
	}
	return head.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, append(lines, list...)...)
}

func (w *wrapper) constant(value any) jen.Code {
	switch v := value.(type) {
	case time.Duration:
		return w.duration(v)
	case resilimpl.Percent:
		return w.percent(v)
	case resilimpl.Bytes:
		shift := min(bits.TrailingZeros64(uint64(v))/10*10, 30)
		return jen.Id(strings.TrimSuffix(fmt.Sprintf("%d << %d", v>>shift, shift), " << 0"))
	case resilimpl.Covers:
		return w.im.ref(pkgImpl, "Covers"+capitalized(v.String()))
	case resilimpl.TimeoutMode:
		return w.im.ref(pkgImpl, "Timeout"+capitalized(v.String()))
	case resil.BreakerMode:
		return w.im.ref(pkgResil, "Mode"+capitalized(v.String()))
	case resil.Priority:
		return w.im.ref(pkgResil, capitalized(v.String()))
	case float64:
		return number(v)
	default:
		return jen.Lit(v)
	}
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

var units = []struct {
	name   string
	length time.Duration
}{
	{"Microsecond", time.Microsecond}, {"Millisecond", time.Millisecond}, {"Second", time.Second}, {"Minute", time.Minute}, {"Hour", time.Hour},
}

func (w *wrapper) duration(d time.Duration) jen.Code {
	name, length := "Nanosecond", time.Nanosecond
	for _, unit := range units {
		if d%unit.length == 0 {
			name, length = unit.name, unit.length
		}
	}
	if d == length {
		return w.im.ref(pkgTime, name)
	}
	return jen.Id(strconv.FormatInt(int64(d/length), 10)).Op("*").Add(w.im.ref(pkgTime, name))
}

func number(n float64) jen.Code { return jen.Id(strconv.FormatFloat(n, 'f', -1, 64)) }

func (w *wrapper) percent(p resilimpl.Percent) jen.Code {
	return w.im.ref(pkgImpl, "Percent").Call(number(float64(p)))
}
