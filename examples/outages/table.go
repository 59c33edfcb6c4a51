package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

func printTable(out io.Writer, o outcome) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	header := []string{o.Title}
	for _, c := range o.Contenders {
		header = append(header, c.Name)
	}
	if o.HasTargets() {
		header = append(header, "target")
	}
	fmt.Fprintln(w, strings.Join(header, "\t"))
	for _, r := range o.Rows() {
		cells := append([]string{"  " + r.Name}, r.Values...)
		switch {
		case r.Missed:
			cells = append(cells, r.Target+", MISSED")
		case r.Target != "":
			cells = append(cells, r.Target+", met")
		case o.HasTargets():
			cells = append(cells, "") // keeps the columns above and below in line
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	fmt.Fprintln(w)
	return w.Flush()
}
