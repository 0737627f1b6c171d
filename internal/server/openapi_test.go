package server

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// An object is a mapping of the description.
type object = map[string]any

func description(t *testing.T) (root object) {
	if err := yaml.Unmarshal(openAPI, &root); err != nil {
		t.Fatal(err)
	}
	return root
}

// resolve follows a $ref, and returns nil if it leads nowhere.
func resolve(root object, node any) object {
	found, _ := node.(object)
	if ref, isRef := found["$ref"].(string); isRef {
		found = root
		for key := range strings.SplitSeq(strings.TrimPrefix(ref, "#/"), "/") {
			found, _ = found[key].(object)
		}
	}
	return found
}

func TestTheDescriptionHasTheRoutesAndNoOthers(t *testing.T) {
	roles := map[role]string{roleAnyone: "none", roleRead: "read", roleWrite: "write", roleParams: "params", roleAdmin: "admin"}
	root, described, ids := description(t), map[string]object{}, map[any]bool{}
	for path, item := range root["paths"].(object) {
		item := item.(object)
		var declared []string
		parameters, _ := item["parameters"].([]any)
		for _, parameter := range parameters {
			declared = append(declared, "{"+resolve(root, parameter)["name"].(string)+"}")
		}
		if inPath := regexp.MustCompile(`{\w+}`).FindAllString(path, -1); !slices.Equal(declared, inPath) {
			t.Errorf("%s declares the parameters %v", path, declared)
		}
		delete(item, "parameters")
		for method, operation := range item {
			described[strings.ToUpper(method)+" "+path] = operation.(object)
		}
	}
	for _, r := range New(Options{}).routes {
		call := r.method + " " + strings.ReplaceAll(r.path, "...}", "}")
		operation := described[call]
		delete(described, call)
		_, isOpen := operation["security"]
		switch {
		case operation == nil:
			t.Errorf("openapi.yaml lacks %s", call)
		case operation["x-role"] != roles[r.role] || isOpen != (r.role == roleAnyone):
			t.Errorf("%s needs the role %s, but openapi.yaml gives %v and the security %v", call, roles[r.role], operation["x-role"], operation["security"])
		case operation["summary"] == nil || operation["responses"] == nil || operation["operationId"] == nil || ids[operation["operationId"]]:
			t.Errorf("%s needs a summary, responses and an operationId of its own", call)
		}
		ids[operation["operationId"]] = true
	}
	for _, call := range slices.Sorted(maps.Keys(described)) {
		t.Errorf("openapi.yaml has %s, which is no route", call)
	}
}

func TestTheDescriptionUsesJustTheComponentsThatItHas(t *testing.T) {
	root, used := description(t), map[string]bool{"#/components/securitySchemes/token": true, "#/components/securitySchemes/basic": true}
	for _, ref := range regexp.MustCompile(`#/components/[\w/]+`).FindAllString(string(openAPI), -1) {
		if used[ref] = true; resolve(root, object{"$ref": ref}) == nil {
			t.Errorf("%s leads nowhere", ref)
		}
	}
	for kind, components := range root["components"].(object) {
		for name := range components.(object) {
			if !used["#/components/"+kind+"/"+name] {
				t.Errorf("nothing uses %s/%s", kind, name)
			}
		}
	}
}
