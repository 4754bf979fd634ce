package release

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// compareRoutes returns what the routes of one OpenAPI document have lost in a later one.
func compareRoutes(then, now gjson.Result) (breaks []string) {
	c, paths := newComparison(then, now), now.Get("paths").Map()
	for path, methods := range then.Get("paths").ForEach {
		for method, was := range methods.ForEach {
			route := strings.ToUpper(method.Str) + " " + path.Str
			is := paths[path.Str].Get(method.Str)
			if !is.Exists() {
				breaks = append(breaks, route+" is gone")
				continue
			}
			breaks = slices.Concat(breaks,
				compareItems(route+" ", c.then.routeItems(was), c.now.routeItems(is)),
				c.schemas(route+" parameters", input, c.then.parameters(was), c.now.parameters(is)),
				c.contents(route+" body", input, was.Get("requestBody"), is.Get("requestBody")))
			if is.Get("requestBody.required").Bool() && !was.Get("requestBody.required").Bool() {
				breaks = append(breaks, route+" now requires a body")
			}
			for status, response := range was.Get("responses").ForEach {
				if status.Str < "400" {
					breaks = append(breaks, c.contents(route+" answer "+status.Str, answer, response, is.Get("responses."+status.Str))...)
				}
			}
		}
	}
	for name, was := range c.then.components { // the envelope of each error, which all routes share
		if title, ok := strings.CutPrefix(name, "#/components/schemas/Error"); ok {
			breaks = append(breaks, c.schemas("Error"+title, answer, was, c.now.components[name])...)
		}
	}
	return breaks
}

// routeItems returns a route's operation, each credential that suffices for it,
// and the statuses and headers of its successes.
func (d document) routeItems(route gjson.Result) map[string]string {
	items := map[string]string{"operation": route.Get("operationId").Str}
	for _, credential := range route.Get("security").Array() {
		items["access by "+credential.Get("@ugly").Raw] = ""
	}
	for status, response := range route.Get("responses").ForEach {
		if status.Str < "400" {
			items["status "+status.Str] = ""
			for header := range d.resolve(response).Get("headers").Map() {
				items["status "+status.Str+" header "+header] = ""
			}
		}
	}
	return items
}

// parameters returns a route's parameters as the schema of one object.
func (d document) parameters(route gjson.Result) gjson.Result {
	var properties, required []string
	for _, parameter := range route.Get("parameters").Array() {
		parameter = d.resolve(parameter)
		name := `"` + parameter.Get("in").Str + "." + parameter.Get("name").Str + `"`
		properties = append(properties, name+":"+parameter.Get("schema").Raw)
		if parameter.Get("required").Bool() {
			required = append(required, name)
		}
	}
	return gjson.Parse(`{"properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`)
}

// contents compares a request's or a response's body in each of its media types.
func (c comparison) contents(path string, way direction, then, now gjson.Result) (breaks []string) {
	types := c.now.resolve(now).Get("content").Map()
	for mime, was := range c.then.resolve(then).Get("content").ForEach {
		if is, ok := types[mime.Str]; ok {
			breaks = append(breaks, c.schemas(path, way, was.Get("schema"), is.Get("schema"))...)
		} else {
			breaks = append(breaks, path+" as "+mime.Str+" is gone")
		}
	}
	return breaks
}
