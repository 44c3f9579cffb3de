#include "model/predictor.h"

#include "base/error.h"
#include "model/part.h"

static const char MAGIC[4] = {'E', 'N', 'S', 'M'};

typedef struct Header {
    char magic[4];
    uint32_t format;
    uint64_t length; /* with the header */
    Digest digest;   /* of all that follows */
} Header;

static void write_start(const Dataset *data, const char *recipe_as_given, bool has_parts,
                        Bytes *out)
{
    bytes_extend(out, sizeof(Header));
    lineage_write(&data->lineage, out);
    schema_write(&data->schema, out);
    put_string(out, recipe_as_given);
    put_int(out, data->n_rows);
    put_int(out, has_parts);
}

void predictor_write_start(const Dataset *data, const char *recipe_as_given, Bytes *out)
{
    write_start(data, recipe_as_given, false, out);
    profile_write(data, out);
}

void predictor_write_start_of_parts(const Dataset *data, const char *recipe_as_given, Bytes *out)
{
    write_start(data, recipe_as_given, true, out);
}

void predictor_write_end(const Label *label, const char *recipe, Bytes *out)
{
    put_string(out, recipe);
    put_int(out, label->thresholds != nullptr);
    PUT_ARRAY(out, label->thresholds, label->thresholds ? label->n_classes : 0);
    predictor_seal(out);
}

void predictor_seal(Bytes *out)
{
    Header header = {.format = MODEL_FORMAT, .length = out->length};

    if (out->length > MAX_MODEL_BYTES)
        fail_with(ERROR_LIMIT, nullptr, "Use fewer or smaller members.",
                  "the model takes %zu MB, and the limit is %d MB", out->length >> 20,
                  MAX_MODEL_BYTES >> 20);
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    header.digest = digest_bytes(out->data + sizeof header, out->length - sizeof header);
    memcpy(out->data, &header, sizeof header);
}

Digest predictor_verify(const char *bytes, size_t length)
{
    Header header;

    if (length == 0 || memcmp(bytes, MAGIC, MIN(length, sizeof MAGIC)) != 0)
        fail_with(ERROR_CORRUPT, "It does not begin as a model does.",
                  "Pass the bytea that a fitting function such as ens_blend_fit returned.",
                  "value is not an ensemble model");
    if (length < sizeof header)
        fail_with(ERROR_CORRUPT, FORMAT("It has only %zu bytes.", length), nullptr,
                  "model is cut short");
    memcpy(&header, bytes, sizeof header);
    if (header.format != MODEL_FORMAT)
        fail_with(ERROR_UNSUPPORTED, nullptr,
                  header.format > MODEL_FORMAT ? "Upgrade the ensemble extension." : nullptr,
                  "model has format %u, and this release reads format %d", header.format,
                  MODEL_FORMAT);
    if (header.length != length)
        fail_with(ERROR_CORRUPT,
                  FORMAT("It has %zu bytes, and its header says %llu.", length,
                         (unsigned long long)header.length),
                  nullptr, "model is %s", length < header.length ? "cut short" : "damaged");
    if (!digests_equal(header.digest, digest_bytes(bytes + sizeof header, length - sizeof header)))
        fail_with(ERROR_CORRUPT, "Its checksum does not match its contents.", nullptr,
                  "model is damaged");
    return header.digest;
}

Predictor *predictor_read_body(Reader *reader, int n_wholes)
{
    Arena *arena = reader->arena;
    Predictor *predictor = NEW_ZEROED(arena, Predictor, 1);
    Schema *schema = &predictor->schema;

    *schema = schema_read(reader);
    predictor->recipe_as_given = get_string(reader);
    predictor->n_rows = get_int(reader, 1, MAX_ROWS);
    predictor->n_wholes = n_wholes;

    bool has_parts = get_int(reader, 0, 1);

    if (!has_parts)
        predictor->profile = profile_read(reader, schema);

    Opener opener =
        opener_new(reader, &schema->label,
                   space_extend(arena, (Space){}, schema->features, schema->n_features));

    opener.whole = has_parts ? predictor : nullptr;
    predictor->root = model_open(&opener);
    predictor->recipe = get_string(reader);
    if (get_int(reader, 0, schema->label.n_classes > 1))
        schema->label.thresholds = get_doubles(reader, schema->label.n_classes);
    predictor->binner = binner_open(&opener, 0);
    arena_release(arena, opener.uses);
    if (has_parts)
        predictor->profile = profile_of_parts(arena, predictor);

    predictor->input = (Input){NEW_ZEROED(arena, double, schema->n_features),
                               NEW_ZEROED(arena, Text, schema->n_columns)};
    predictor->encoder = row_encoder_new(arena, schema);
    predictor->row = row_new(arena, opener.n_slots);
    predictor->prediction = NEW(arena, double, label_n_outputs(&schema->label));
    return predictor;
}

Predictor *predictor_open(Arena *arena, const char *bytes, size_t length)
{
    Reader reader = {arena, bytes + sizeof(Header), bytes + length};
    Lineage lineage = lineage_read(&reader);
    size_t body_offset = reader.next - bytes;
    Predictor *predictor = predictor_read_body(&reader, 0);

    require(reader.next == reader.end, "Bytes follow the end");
    predictor->lineage = lineage;
    predictor->body_offset = body_offset;
    return predictor;
}

const double *predictor_run(Predictor *predictor)
{
    const Label *label = &predictor->schema.label;
    double *prediction = predictor->prediction;

    row_encode(predictor->encoder, &predictor->input, &predictor->row);
    binner_run(&predictor->binner, &predictor->row);
    predictor->root->predict(predictor->root, &predictor->row, prediction);
    if (label->n_classes == 0)
        *prediction = label_restore(label, *prediction);
    for (int k = 0; k < label_n_outputs(label); k++)
        if (!isfinite(prediction[k]))
            fail_with(ERROR_DATA, "The row is too far from any that the model was trained on.",
                      nullptr, "prediction is out of range");
    return prediction;
}
