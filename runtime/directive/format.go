package directive

import (
	"cmp"
	"fmt"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Settings returns the words of the named directive in p, with defaults spelt
// out. Lists and per= are left out: only the source has their text.
func Settings(p *resilimpl.Policy, name Name) (words []string) {
	t, present := partOf(p, name)
	if !present {
		return nil
	}
	if lead := t.field(t.spec.Value); lead.IsValid() && !lead.IsZero() {
		words = append(words, t.text(t.spec.Value, lead))
	}
	if t.spec.Plain != "" && !t.together() {
		words = append(words, t.spec.Plain)
	}
	for i := range t.spec.Keys {
		k := &t.spec.Keys[i]
		value := t.field(k)
		if k.derive != nil {
			value = reflect.ValueOf(k.derive(p))
		}
		if value.IsValid() && (k.MayBeZero && k.Default != "" || !value.IsZero()) && (Directive{}).satisfies(k, t) {
			words = append(words, strings.TrimSuffix(k.Name+"="+t.text(k, value), "=")) // a flag has no text
		}
	}
	return words
}

// Format returns the values of the named directive in p as an annotation would give
// them, or "on" if it has none, or "off".
func Format(p *resilimpl.Policy, name Name) string {
	if !Has(p, name) {
		return "off"
	}
	return cmp.Or(strings.Join(Settings(p, name), " "), "on")
}

func (t part) text(k *Key, value reflect.Value) string {
	switch k.Kind {
	case Flag:
		return ""
	case Duration:
		return FormatDuration(time.Duration(value.Int()))
	case Rate:
		return FormatRate(value.Float(), time.Duration(t.FieldByName("Per").Int()))
	case Size:
		return FormatSize(resilimpl.Bytes(value.Int()))
	default:
		return fmt.Sprint(value)
	}
}

// FormatDuration writes d as an annotation would: "1m", not "1m0s".
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// FormatRate writes n in each period as an annotation would: "10/s".
func FormatRate(n float64, period time.Duration) string {
	unit := FormatDuration(period)
	if rateUnits[unit[1:]] == period {
		unit = unit[1:]
	}
	return strconv.FormatFloat(n, 'f', -1, 64) + "/" + unit
}

// FormatSize writes an amount of memory as an annotation would: "32MiB".
func FormatSize(b resilimpl.Bytes) string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	power := min(bits.TrailingZeros64(uint64(b))/10, len(units)-1)
	return fmt.Sprint(int64(b>>(10*power)), units[power])
}
