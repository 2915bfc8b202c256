//go:build ignore

// An unrelated Go program that shares a page or a process with golanes.
package main

import "syscall/js"

func main() {
	js.Global().Set("double", js.FuncOf(func(_ js.Value, args []js.Value) any { return 2 * args[0].Int() }))
	select {}
}
