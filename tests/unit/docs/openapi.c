/* docs/openapi.yaml and the portal's tables must say the same, both ways. */
#include "base/strlist.h"
#include "base/text.h"
#include "portal/dispatch/router.h"
#include "portal/features.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <yaml.h>

static yaml_document_t document;
static struct router *router;

static int load_document(UNUSED void **state)
{
    FILE *file = fopen("docs/openapi.yaml", "r");
    if (!file)
        return -1;
    router = router_new(portal_features.routes);
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    const bool loaded = yaml_parser_load(&parser, &document);
    if (!loaded)
        print_error("line %zu: %s\n", parser.problem_mark.line + 1, parser.problem);
    yaml_parser_delete(&parser);
    fclose(file);
    return loaded ? 0 : -1;
}

static int free_document(UNUSED void **state)
{
    router_free(router);
    yaml_document_delete(&document);
    return 0;
}

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* The nth item of a list or key of a mapping; NULL past the end. */
static const yaml_node_t *entry(const yaml_node_t *node, ptrdiff_t n)
{
    if (node && node->type == YAML_SEQUENCE_NODE &&
        n < node->data.sequence.items.top - node->data.sequence.items.start)
        return yaml_document_get_node(&document, node->data.sequence.items.start[n]);
    if (node && node->type == YAML_MAPPING_NODE &&
        n < node->data.mapping.pairs.top - node->data.mapping.pairs.start)
        return yaml_document_get_node(&document, node->data.mapping.pairs.start[n].key);
    return NULL;
}

static const yaml_node_t *member(const yaml_node_t *node, const char *key)
{
    for (ptrdiff_t i = 0; node && node->type == YAML_MAPPING_NODE && entry(node, i); i++)
        if (text_equal(text_of(entry(node, i)), key))
            return yaml_document_get_node(&document, node->data.mapping.pairs.start[i].value);
    return NULL;
}

/* The node at a pointer such as #/components/schemas. */
static const yaml_node_t *find(const char *pointer)
{
    AUTO_STRLIST struct strlist keys = {0};
    strlist_split(&keys, pointer, "#/");
    const yaml_node_t *node = yaml_document_get_root_node(&document);
    for (size_t i = 0; i < keys.count; i++)
        node = member(node, keys.items[i]);
    if (!node)
        fail_msg("the document has no %s", pointer);
    return node;
}

static void expect_same(const struct strlist *documented, const struct strlist *real)
{
    for (size_t i = 0; i < real->count; i++)
        if (!strlist_has(documented, real->items[i]))
            fail_msg("the document lacks %s", real->items[i]);
    for (size_t i = 0; i < documented->count; i++)
        if (!strlist_has(real, documented->items[i]))
            fail_msg("only the document has %s", documented->items[i]);
}

static void add_entries(struct strlist *texts, const yaml_node_t *node)
{
    for (ptrdiff_t i = 0; entry(node, i); i++)
        strlist_add(texts, text_of(entry(node, i)));
}

static void add_operation(struct strlist *facts, const char *method, const char *path,
                          const yaml_node_t *operation)
{
    const yaml_node_t *parameters = member(operation, "parameters");
    strlist_own(facts, xasprintf("%s %s", method, path));
    for (ptrdiff_t i = 0; entry(parameters, i); i++) {
        const yaml_node_t *parameter = entry(parameters, i);
        if (member(parameter, "$ref"))
            parameter = find(text_of(member(parameter, "$ref")));
        const char *name = text_of(member(parameter, "name"));
        if (text_equal(text_of(member(parameter, "in")), "query") ||
            text_equal(name, "Idempotency-Key"))
            strlist_own(facts, xasprintf("%s %s with %s", method, path, name));
    }
    if (member(operation, "security") && entry(member(operation, "security"), 0))
        strlist_own(facts, xasprintf("%s %s for anyone", method, path));
}

static void routes_and_their_parameters_agree(UNUSED void **state)
{
    AUTO_STRLIST struct strlist documented = {0};
    const yaml_node_t *paths = find("#/paths");
    for (ptrdiff_t i = 0; entry(paths, i); i++) {
        const char *path = text_of(entry(paths, i));
        const yaml_node_t *item = member(paths, path);
        for (ptrdiff_t j = 0; entry(item, j); j++) {
            const char *method = text_of(entry(item, j));
            add_operation(&documented, method, path, member(item, method));
        }
    }
    AUTO_STRLIST struct strlist real = {0};
    for (const struct route *route = router->routes; route->path; route++) {
        AUTO_FREE char *name =
            xasprintf("%s %s", route->method == GET ? "get" : "post", route->path);
        strlist_add(&real, name);
        for (const char *const *taken = route->parameters; taken && *taken; taken++)
            strlist_own(&real, xasprintf("%s with %s", name, *taken));
        if (route->mode == WRITES_ONCE)
            strlist_own(&real, xasprintf("%s with Idempotency-Key", name));
        if (route->audience == FOR_ANYONE)
            strlist_own(&real, xasprintf("%s for anyone", name));
    }
    expect_same(&documented, &real);
}

/* So that no row of one feature hides a row of another. */
static void each_route_is_found_by_its_own_path(UNUSED void **state)
{
    for (const struct route *route = router->routes; route->path; route++) {
        AUTO_ERROR struct error err = {0};
        AUTO_FREE char *key = NULL;
        assert_ptr_equal(route_find(router, route->method, route->path, &key, &err), route);
    }
}

static void each_resource_schema_has_its_descriptors_fields(UNUSED void **state)
{
    for (const struct route *route = router->routes; route->path; route++) {
        const struct resource *resource = route->resource;
        if (!resource)
            continue;
        AUTO_FREE char *pointer =
            xasprintf("#/components/schemas/%s/properties", resource->singular);
        AUTO_STRLIST struct strlist documented = {0};
        AUTO_STRLIST struct strlist real = {0};
        add_entries(&documented, find(pointer));
        for (size_t i = 0; i < resource->field_count; i++) {
            const struct field *field = &resource->fields[i];
            strlist_add(&real, field->name);
            add_entries(&documented, member(member(find(pointer), field->name), "enum"));
            for (const char *const *choice = field->choices; choice && *choice; choice++)
                strlist_add(&real, *choice);
        }
        expect_same(&documented, &real);
    }
}

static void every_documented_error_code_is_real(UNUSED void **state)
{
    const yaml_node_t *codes = find("#/components/schemas/problem/properties/code/enum");
    for (ptrdiff_t i = 0; entry(codes, i); i++) {
        const char *name = text_of(entry(codes, i));
        assert_string_equal(error_code_name(error_code_from(name, 0)), name);
    }
}

static void every_reference_leads_somewhere(UNUSED void **state)
{
    for (const yaml_node_t *node = document.nodes.start; node < document.nodes.top; node++)
        if (member(node, "$ref"))
            find(text_of(member(node, "$ref")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_and_their_parameters_agree),
        cmocka_unit_test(each_route_is_found_by_its_own_path),
        cmocka_unit_test(each_resource_schema_has_its_descriptors_fields),
        cmocka_unit_test(every_documented_error_code_is_real),
        cmocka_unit_test(every_reference_leads_somewhere),
    };
    return cmocka_run_group_tests(tests, load_document, free_document);
}
