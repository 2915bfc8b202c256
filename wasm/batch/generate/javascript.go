package main

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golanes/wasm/batch/schema"
)

func javaScriptSource() string {
	var out strings.Builder
	constant := func(name string, value int) {
		name = regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_$2")
		fmt.Fprintf(&out, "export const %s = %d;\n", strings.ToUpper(name), value)
	}
	constants := schema.Constants()
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		constant(name, constants[name])
	}
	buffer := reflect.TypeFor[schema.Buffer]()
	constant("BufferWords", int(buffer.Size()/8))
	layOut(buffer, "", 0, constant)

	out.WriteString(`
/** Writes each event whole or not at all, even if the stack overflows: the only call comes first. */
export class Encoder {
  /** @type {number[]} */
  heads = [];
  count = 0;
  /** @type {number[]} A fraction makes the engine store raw doubles from the start. */
  values = [0.5];
  length = 0;
  /** Set by an event that may contradict the starts that a round has left. */
  interrupted = false;
  /** Below this count, an event without values has its room already. */
  room = 0;

  /** Makes room for an event, and returns where its values go. @param {number} _values */
  reserve(_values) {
    return this.length;
  }
`)
	for _, e := range events() {
		writeJavaScriptEncoder(&out, e)
	}
	out.WriteString("}\n")
	return out.String()
}

// layOut names the index of each field, in the typed array of the field's own
// type. For an array of structs it names the first element, and the stride.
func layOut(typ reflect.Type, prefix string, offset uintptr, constant func(string, int)) {
	for field := range typ.Fields() {
		name, at, inner := prefix+field.Name, offset+field.Offset, field.Type
		switch inner.Kind() {
		case reflect.Struct:
			layOut(inner, name, at, constant)
			continue
		case reflect.Array:
			if inner = inner.Elem(); inner.Kind() == reflect.Struct {
				unit := inner.Field(0).Type
				constant(inner.Name()+"Stride", int(inner.Size()/unit.Size()))
				layOut(inner, inner.Name(), 0, constant)
				inner = unit
			}
		}
		constant(name, int(at/inner.Size()))
	}
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

func jsType(typ reflect.Type) string {
	switch typ.Kind() {
	case reflect.Bool:
		return "boolean"
	case reflect.Pointer:
		return jsType(typ.Elem())
	case reflect.Slice:
		return "readonly " + jsType(typ.Elem()) + "[]"
	case reflect.Struct:
		var fields []string
		for field := range typ.Fields() {
			one := lowerFirst(field.Name) + ": " + jsType(field.Type)
			if field.Tag.Get("absent") != "" {
				one += " | undefined"
			}
			fields = append(fields, one)
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	return "number"
}

func jsValue(root string, l leaf) string {
	value := l.of(root, lowerFirst)
	if l.typ.Kind() == reflect.Bool {
		return "(" + value + " ? 1 : 0)"
	}
	if l.absent != "" {
		return "(" + value + " ?? " + l.absent + ")"
	}
	return value
}

func writeJavaScriptEncoder(out *strings.Builder, e event) {
	var names, same []string
	var comment, body, remember strings.Builder
	head, size := fmt.Sprint(e.code), "0"
	for _, p := range e.parameters {
		if p.isBatch {
			continue
		}
		names = append(names, p.name)
		fmt.Fprintf(&comment, "   * @param {%s} %s\n", jsType(p.typ), p.name)
		switch {
		case p.inHead:
			head += " | (" + p.name + " << CODE_BITS)"
		case p.isList():
			size += fmt.Sprintf(" + 1 + %d * %s.length", len(p.leaves()), p.name)
			fmt.Fprintf(&body, "    values[i++] = %[1]s.length;\n    for (let j = 0; j < %[1]s.length; j++) {\n", p.name)
			for _, l := range p.leaves() {
				fmt.Fprintf(&body, "      values[i++] = %s;\n", jsValue(p.name+"[j]", l))
			}
			body.WriteString("    }\n")
		default:
			size += fmt.Sprintf(" + %d", len(p.leaves()))
			for _, l := range p.leaves() {
				fmt.Fprintf(&body, "    values[i++] = %s;\n", jsValue(p.name, l))
				fmt.Fprintf(&remember, "    sent[%d] = %s;\n", len(same), jsValue(p.name, l))
				same = append(same, fmt.Sprintf("sent[%d] === %s", len(same), jsValue(p.name, l)))
			}
		}
	}

	method := lowerFirst(e.Method)
	if e.Sticky {
		fmt.Fprintf(out, "\n  #%s = [%s];\n", method, strings.Repeat("NaN, ", len(same)))
	}
	fmt.Fprintf(out, "\n  /**\n%s   */\n  %s(%s) {\n", &comment, method, strings.Join(names, ", "))
	if e.Sticky {
		fmt.Fprintf(out, "    const sent = this.#%s;\n    if (%s) return;\n", method, strings.Join(same, " && "))
		body.WriteString(remember.String())
	}
	if body.Len() == 0 {
		out.WriteString("    if (this.count >= this.room) this.reserve(0);\n")
	} else {
		fmt.Fprintf(out, "    let i = this.reserve(%s);\n    const { values } = this;\n%s    this.length = i;\n", size, &body)
	}
	if !e.Harmless {
		out.WriteString("    this.interrupted = true;\n")
	}
	fmt.Fprintf(out, "    this.heads[this.count++] = %s;\n  }\n", head)
}
