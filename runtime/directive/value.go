package directive

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/resilgen/resilgen/runtime/resilimpl"
)

// Value is a parsed value. The field for its key's kind is set.
type Value struct {
	Text     string // as typed; for a choice, in lower case
	Duration time.Duration
	Count    int
	Share    resilimpl.Percent
	Rate     float64 // in each Duration
	Size     resilimpl.Bytes
	List     []string
}

var (
	plainNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	label       = regexp.MustCompile(`^[\pL_][\pL\pM\pN_.:/-]*$`)
	sizeUnits   = map[string]float64{"b": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "kb": 1e3, "mb": 1e6, "gb": 1e9}
	rateUnits   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}
)

// Parse reads text as k's kind. Shown is how the value is quoted in a message.
func (k *Key) Parse(text, shown string) (Value, *Problem) {
	v := Value{Text: text}
	if k.Kind != List && strings.Contains(text, ",") {
		return v, Problemf("give one value, and put spaces between keys", "%s has a stray comma", shown)
	}
	var problem *Problem
	switch k.Kind {
	case Duration:
		v.Duration, problem = k.parseDuration(text, shown)
	case Count:
		v.Count, problem = k.parseCount(text, shown)
	case Share:
		v.Share, problem = k.parseShare(text, shown)
	case Rate:
		v.Rate, v.Duration, problem = parseRate(text, shown)
	case Size:
		v.Size, problem = parseSize(text, shown)
	case Label:
		if !label.MatchString(text) {
			problem = Problemf("start with a letter, and use letters, digits and _ . : / -", "%s is not a name", shown)
		}
	case Word:
		v.Text, problem = k.choose(text)
	case List:
		v.List, problem = k.parseList(text, shown)
	case Flag:
	}
	return v, problem
}

func (k *Key) parseDuration(text, shown string) (time.Duration, *Problem) {
	if plainNumber.MatchString(text) && (text != "0" || !k.MayBeZero) {
		return 0, Problemf(fmt.Sprintf("write %sms or %[1]ss", text), "%s has no unit", shown)
	}
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil {
		return 0, Problemf("write it like 300ms, 2s or 1m30s", "%s is not a duration", shown)
	}
	if d < 0 || d == 0 && !k.MayBeZero {
		return 0, Problemf("use a duration above zero", "%s is out of range", shown)
	}
	if d > MaxDuration {
		return 0, Problemf("use at most "+FormatDuration(MaxDuration), "%s is out of range", shown)
	}
	return d, nil
}

func (k *Key) parseCount(text, shown string) (int, *Problem) {
	n, err := strconv.Atoi(text)
	switch most := cmp.Or(k.Most, MaxCount); {
	case err != nil && (!plainNumber.MatchString(text) || strings.Contains(text, ".")):
		return 0, Problemf("write it in digits, like 10", "%s is not a whole number", shown)
	case err != nil, n > most:
		return 0, Problemf(fmt.Sprintf("use at most %d", most), "%s is out of range", shown)
	case n < 0 || n == 0 && !k.MayBeZero:
		return 0, Problemf("use a number above zero", "%s is out of range", shown)
	}
	return n, nil
}

func (k *Key) parseShare(text, shown string) (resilimpl.Percent, *Problem) {
	if k.MayBeOff && strings.EqualFold(text, "off") {
		return resilimpl.NoBudget, nil
	}
	if plainNumber.MatchString(text) {
		return 0, Problemf("write a percentage, like 50%", "%s has no unit", shown)
	}
	digits, ok := strings.CutSuffix(text, "%")
	n, err := strconv.ParseFloat(digits, 64)
	switch {
	case !ok || err != nil || !plainNumber.MatchString(digits):
		return 0, Problemf("write it like 50%", "%s is not a percentage", shown)
	case n < 0 || n > 100 || n == 0 && !k.MayBeZero:
		return 0, Problemf("use a share above 0% and at most 100%", "%s is out of range", shown)
	}
	return resilimpl.Percent(max(n, 0)), nil // max turns -0 into 0
}

func parseRate(text, shown string) (float64, time.Duration, *Problem) {
	if plainNumber.MatchString(text) {
		return 0, 0, Problemf(fmt.Sprintf("write %s/s, %[1]s/m or %[1]s/h", text), "%s has no unit", shown)
	}
	digits, unit, _ := strings.Cut(text, "/")
	n, err := strconv.ParseFloat(digits, 64)
	per := rateUnits[strings.ToLower(unit)]
	if err != nil || !plainNumber.MatchString(digits) || per == 0 {
		return 0, 0, Problemf("write it like 100/s, 600/m or 5000/h", "%s is not a rate", shown)
	}
	if n <= 0 || n > MaxCount {
		return 0, 0, Problemf(fmt.Sprintf("use a rate above zero and at most %d", MaxCount), "%s is out of range", shown)
	}
	return n, per, nil
}

func parseSize(text, shown string) (resilimpl.Bytes, *Problem) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(digits, 64)
	switch unit := sizeUnits[strings.ToLower(text[len(digits):])]; {
	case plainNumber.MatchString(text):
		return 0, Problemf(fmt.Sprintf("write %sKiB or %[1]sMiB", text), "%s has no unit", shown)
	case err != nil || !plainNumber.MatchString(digits) || unit == 0:
		return 0, Problemf("write it like 512KiB, 32MiB or 1GiB", "%s is not a size", shown)
	case n*unit < 1<<10 || n*unit > 1<<40:
		return 0, Problemf("use at least 1KiB and at most 1024GiB", "%s is out of range", shown)
	default:
		return resilimpl.Bytes(n * unit), nil
	}
}

func (k *Key) parseList(text, shown string) ([]string, *Problem) {
	var list []string
	for item := range strings.SplitSeq(text, ",") {
		if item == "" || strings.Contains(item, "=") {
			return nil, Problemf("put commas between the items of a list, and spaces between keys", "%s has a stray comma", shown)
		}
		item, problem := k.choose(item)
		if problem != nil {
			return nil, problem
		}
		if slices.Contains(list, item) {
			return nil, Problemf("remove one", "%s is listed twice", item)
		}
		list = append(list, item)
	}
	return list, nil
}

func (k *Key) choose(word string) (string, *Problem) {
	if k.Choices == nil {
		return word, nil
	}
	if lower := strings.ToLower(word); slices.Contains(k.Choices, lower) {
		return lower, nil
	}
	return "", Unknown(fmt.Sprintf("%q is not one of %s", word, OneOf(k.Choices)), word, k.Choices, "use one of those")
}
