package main

import "testing"

func TestTune(t *testing.T) { runScripts(t, "tune") }
