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

// Setting is one value of a policy, as an annotation would give it.
type Setting struct {
	Key  string // empty for the leading value
	Text string // empty for a flag
}

// Settings returns the values of the named directive in p, with defaults spelt
// out. Lists and per= are left out: only the source has their text.
func Settings(p *resilimpl.Policy, name Name) (settings []Setting) {
	t, present := partOf(p, name)
	if !present {
		return nil
	}
	if lead := t.field(t.spec.Value); lead.IsValid() {
		settings = append(settings, Setting{Text: t.text(t.spec.Value, lead)})
	}
	if t.spec.Plain != "" && !t.together() {
		settings = append(settings, Setting{Key: t.spec.Plain})
	}
	for i := range t.spec.Keys {
		k := &t.spec.Keys[i]
		value := t.field(k)
		if k.derive != nil {
			value = reflect.ValueOf(k.derive(p))
		}
		if value.IsValid() && (k.MayBeZero || !value.IsZero()) && (Directive{}).satisfies(k, t) {
			settings = append(settings, Setting{k.Name, t.text(k, value)})
		}
	}
	return settings
}

// Format returns the values of the named directive in p as an annotation would give
// them, or "on" if it has none, or "off".
func Format(p *resilimpl.Policy, name Name) string {
	if !Has(p, name) {
		return "off"
	}
	var words []string
	for _, s := range Settings(p, name) {
		words = append(words, strings.Trim(s.Key+"="+s.Text, "="))
	}
	return cmp.Or(strings.Join(words, " "), "on")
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
