package digest

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
)

// walker mixes an addressable value into a hash. Nil and empty slices and maps are alike, as they are once stored.
type walker func(h uint64, v reflect.Value) uint64

// compiler holds the types met so far, since a CRD's schema contains itself.
type compiler map[reflect.Type]*walker

func only(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func except(names ...string) func(string) bool {
	return func(name string) bool { return !slices.Contains(names, name) }
}

func (c compiler) walker(t reflect.Type) walker {
	w, met := c[t]
	if !met {
		w = new(walker)
		c[t] = w
		*w = c.compile(t)
	}
	if *w == nil {
		return func(h uint64, v reflect.Value) uint64 { return (*w)(h, v) }
	}
	return *w
}

func (c compiler) compile(t reflect.Type) walker {
	if w := shortcut(t); w != nil {
		return w
	}
	p := reflect.PointerTo(t)
	if p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return walkJSON
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return func(h uint64, v reflect.Value) uint64 { return mixString(h, v.String()) }
	case t.Kind() == reflect.Bool:
		return func(h uint64, v reflect.Value) uint64 {
			if v.Bool() {
				return mix(h, 1)
			}
			return mix(h, 0)
		}
	case zero.CanInt():
		return func(h uint64, v reflect.Value) uint64 { return mix(h, uint64(v.Int())) }
	case zero.CanFloat():
		return func(h uint64, v reflect.Value) uint64 { return mix(h, math.Float64bits(v.Float())) }
	case t.Kind() == reflect.Pointer:
		return pointer(c.walker(t.Elem()))
	case t.Kind() == reflect.Slice:
		return slice(c.walker(t.Elem()))
	case t.Kind() == reflect.Map:
		return c.pairs(t)
	case t.Kind() == reflect.Struct:
		return c.fields(t, except())
	}
	return walkJSON
}

func pointer(target walker) walker {
	return func(h uint64, v reflect.Value) uint64 {
		if v.IsNil() {
			return mix(h, 0)
		}
		return target(mix(h, 1), v.Elem())
	}
}

func slice(element walker) walker {
	return func(h uint64, v reflect.Value) uint64 {
		h = mix(h, uint64(v.Len()))
		for i := range v.Len() {
			h = element(h, v.Index(i))
		}
		return h
	}
}

// pairs sums a map's entries, which avoids sorting its keys.
func (c compiler) pairs(t reflect.Type) walker {
	walkKey, walkValue := c.walker(t.Key()), c.walker(t.Elem())
	return func(h uint64, v reflect.Value) uint64 {
		var sum uint64
		if v.Len() > 0 {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			for pair := v.MapRange(); pair.Next(); {
				key.SetIterKey(pair)
				value.SetIterValue(pair)
				sum += spread(walkValue(walkKey(0, key), value))
			}
		}
		return mix(h, sum)
	}
}

// fields walks those of the wanted fields that JSON would store.
func (c compiler) fields(t reflect.Type, wanted func(name string) bool) walker {
	var indexes []int
	var walkers []walker
	for f := range t.Fields() {
		if (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-" && wanted(f.Name) {
			indexes, walkers = append(indexes, f.Index[0]), append(walkers, c.walker(f.Type))
		}
	}
	return func(h uint64, v reflect.Value) uint64 {
		for i, walk := range walkers {
			h = walk(h, v.Field(indexes[i]))
		}
		return h
	}
}
