// Package js holds the scripts that run inside pages. The hook runs in the
// page's own world and sees its timers, requests and listeners. The library runs
// in an isolated world and does the seeing and aiming. The files of each share
// one function scope.
package js

import (
	"crypto/rand"
	"embed"
	"strings"
)

//go:embed hook/*.js library/*.js
var sources embed.FS

// Format is a function that makes any value of a page fit for JSON.
//
//go:embed page/format.js
var Format string

// ExchangeStorage is a function that writes and reads local storage.
//
//go:embed page/storage.js
var ExchangeStorage string

// bus names the events in which the two talk. It is random so that a page cannot listen in.
var bus = rand.Text()

// Hook is to be run in each new document.
var Hook = bundle("hook", "wrap work report", "")

// Library evaluates to an object of functions; exports.js lists them.
var Library = bundle("library", "dom box bus styles roles identity place perceive walk snapshot settle aim press fields query size read consent screentext exports", "return LIBRARY;")

func bundle(dir, names, ending string) string {
	var script strings.Builder
	script.WriteString("(BUS => {'use strict';\n")
	for name := range strings.FieldsSeq(names) {
		source, err := sources.ReadFile(dir + "/" + name + ".js")
		if err != nil {
			panic(err)
		}
		script.Write(source)
	}
	return script.String() + ending + "})('" + bus + "')"
}
