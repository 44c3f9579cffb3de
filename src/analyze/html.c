#include "analyze/html.h"

#include <utf8proc.h>

enum { MAX_SHOWN_CHARACTERS = 400, REPLACEMENT_CHARACTER = 0xFFFD };

static const char DASH[] = "&ndash;";

void html_text(Bytes *page, const char *text)
{
    for (int n_shown = 0; *text; n_shown++) {
        int32_t c;

        if (n_shown == MAX_SHOWN_CHARACTERS) {
            put_text(page, "&hellip;");
            return;
        }
        text += MAX(utf8proc_iterate((const uint8_t *)text, -1, &c), 1);
        if (c == '\n' || c == '\r' || c == '\t')
            c = ' ';
        else if (c < ' ' || (c >= 0x7F && c < 0xA0))
            c = REPLACEMENT_CHARACTER;
        put_text(page, c >= 0x80 || strchr("<>&\"'", c) ? "&#%d;" : "%c", c);
    }
}

/* A bdi element keeps right-to-left text from reordering its neighbours. */
void html_name(Bytes *page, const char *name)
{
    put_text(page, "<bdi>");
    html_text(page, name);
    put_text(page, "</bdi>");
}

const char *format_count(char buffer[ERROR_TEXT_SIZE], double count)
{
    if (!(fabs(count) < 1e15))
        return isnan(count) ? DASH : format_into(buffer, "%.3g", count);

    const char *digits = FORMAT("%.0f", fabs(count));
    char *next = buffer;

    if (count < -0.5)
        *next++ = '-';
    for (size_t n_left = strlen(digits); n_left > 0; n_left--) {
        *next++ = *digits++;
        if (n_left % 3 == 1 && n_left > 1)
            *next++ = ',';
    }
    *next = '\0';
    return buffer;
}

const char *format_number(char buffer[ERROR_TEXT_SIZE], double number)
{
    double size = fabs(number);

    if (!(size < 999.95))
        return format_count(buffer, number);
    if (size < 1e-4)
        return size == 0 ? "0" : format_into(buffer, "%.1e", number);
    return format_into(buffer, "%.*f",
                       size >= 100     ? 1
                       : size >= 10    ? 2
                       : size >= 0.01  ? 3
                       : size >= 0.001 ? 4
                                       : 5,
                       number);
}

const char *format_percent(char buffer[ERROR_TEXT_SIZE], double share)
{
    /* Some is never rounded to none, nor most to all. */
    if (share > 0 && share < 0.0005)
        return "&lt;0.1%";
    if (share >= 0.9995 && share < 1 - 1e-9)
        return "&gt;99.9%";
    return isnan(share) ? DASH : format_into(buffer, "%.1f%%", 100 * share);
}

void html_start_card(Bytes *page, const char *id, const char *style, const char *heading,
                     const char *caption)
{
    put_text(page, "<section id=\"%s\" class=\"card %s\"><h2>%s</h2><p class=\"caption\">%s</p>\n",
             id, style, heading, caption);
}

void html_end_card(Bytes *page)
{
    put_text(page, "</section>\n");
}

void html_shaded_cell(Bytes *page, double depth, bool is_bad, const char *content)
{
    depth = isnan(depth) ? 0 : CLAMP(depth, 0, 1);
    put_text(page, "<td style=\"background:rgba(%s,%.2f)%s\">%s</td>",
             is_bad ? "194,65,12" : "37,99,199", 0.04 + 0.92 * depth,
             depth > 0.78 ? ";color:#fff" : "", content);
}

const char page_style[] =
    "*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "body{margin:0;background:#f3f5f8;color:#1b2433;font:14px/1.45 "
    "-apple-system,BlinkMacSystemFont,"
    "'Segoe UI',Roboto,Helvetica,Arial,sans-serif;overflow-wrap:anywhere}\n"
    "main{max-width:1160px;margin:auto;padding:32px 24px;display:grid;gap:16px;"
    "grid-template-columns:repeat(6,minmax(0,1fr))}\n"
    "main>*{grid-column:span 6}.half{grid-column:span 3}.third{grid-column:span 2}\n"
    "h1{margin:2px 0 4px;font-size:28px;line-height:1.2}h2{margin:0;font-size:16px}p{margin:0}\n"
    ".kicker{color:#2563c7;font-size:12px;font-weight:700;letter-spacing:.08em;"
    "text-transform:uppercase}\n"
    "header p,footer,.caption,.note,small,thead{color:#5b6678}\n"
    ".caption{margin:2px 0 12px;font-size:13px}.note{margin-top:8px;font-size:12px}\n"
    ".card,.figures div{background:#fff;border:1px solid #e0e5ec;border-radius:10px;"
    "padding:16px 18px;break-inside:avoid}\n"
    "#summary{border-left:4px solid #2563c7;font-size:15px}\n"
    "#summary p+p{margin-top:4px}#summary bdi,header bdi{font-weight:600}\n"
    ".figures{display:grid;gap:16px;grid-template-columns:repeat(auto-fit,minmax(150px,1fr))}\n"
    ".figures b{display:block;font-size:26px;line-height:1.3}.figures small{display:block}\n"
    "small{font-size:12px}footer{font-size:12px}\n"
    "table{width:100%;border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th{font-weight:400;text-align:left}thead{font-size:12px}thead th{overflow-wrap:normal}\n"
    "td,thead th+th{text-align:right}td{white-space:nowrap}\n"
    ".list th,.list td{padding:5px 6px}.list tbody tr{border-top:1px solid #edf0f4}\n"
    ".list tbody th{min-width:8em}.bar{width:30%}.bar svg{display:block}\n"
    "#importance .bar{width:46%}#drift .bar{width:17%}.figures bdi{font-weight:600}\n"
    ".whole{background:#eef4fd}.whole>*{font-weight:700}\n"
    ".matrix{table-layout:fixed;border-collapse:separate;border-spacing:3px}\n"
    ".matrix td{text-align:center;border-radius:5px;padding:9px 0}\n"
    ".matrix th{overflow:hidden;text-overflow:ellipsis;white-space:nowrap;padding-right:4px}\n"
    ".matrix thead th{text-align:center}.matrix thead th:first-child{width:32%;text-align:left}\n"
    ".matrix small{display:block;color:inherit}.roomy td{padding:18px 0;font-size:18px}\n"
    ".dense{font-size:11px}.dense td{padding:4px 0}\n"
    ".badge{padding:2px 9px;border-radius:9px;font-size:12px;background:#e7f4ec;color:#17693a}\n"
    ".unsure{background:#edf0f4;color:#5b6678}\n"
    ".alert{background:#fdebdf;color:#a8380a;font-weight:700}\n"
    ".chart{display:block;width:100%;font-size:11px}.chart text{fill:#5b6678}\n"
    ".legend{margin-top:4px;font-size:12px}.legend span{display:inline-block;margin-right:12px}\n"
    ".legend i{display:inline-block;width:14px;height:3px;margin:0 5px 3px 0}\n"
    "@media screen and (max-width:860px){.half,.third{grid-column:span 6}main{padding:16px 10px}"
    ".card{overflow-x:auto}.chart{max-width:440px}}\n"
    "@media print{body{background:#fff;zoom:.64}main{padding:0}}\n";
