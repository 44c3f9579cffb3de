// Runs ahead of a report in the browser, and replaces it with a list of what is wrong and its text.
const ELEMENTS = `html head meta link title style body main header footer section div h1 h2 p span b i
    small bdi table thead tbody tr th td svg path polyline circle rect line text`.split(/\s+/);
const faults = [];

document.currentScript.remove();
addEventListener("securitypolicyviolation", (event) => faults.push(`request ${event.effectiveDirective}`));
addEventListener("load", () => setTimeout(() => {
    for (const element of document.querySelectorAll("*")) {
        if (!ELEMENTS.includes(element.localName)) faults.push(`element ${element.localName}`);
        for (const { name, value } of element.attributes)
            if (/^on|src|href/.test(name) && value !== "data:,") faults.push(`attribute ${name}`);
    }
    if (!document.querySelector("meta[content^=\"default-src 'none'\"]")) faults.push("no policy");
    if (/\b(nan|inf)\b/i.test(document.body.innerHTML)) faults.push("a broken number");
    if (document.documentElement.scrollWidth > innerWidth) faults.push("too wide");
    for (const chart of document.querySelectorAll(".chart"))
        if (chart.clientWidth < 200) faults.push(`chart of ${chart.clientWidth} pixels`);

    const parts = [...document.querySelectorAll("[id]")].map(
        (part) => `${part.id}: ${part.innerText.replace(/\s+/g, " ")}`);
    const lines = [`faults: ${faults.sort().join(", ") || "none"}`, `title: ${document.title}`, ...parts];

    // As base64, which the browser's dump of the page leaves alone.
    const bytes = new TextEncoder().encode(lines.join("\n") + "\n");
    document.documentElement.textContent = `findings ${btoa(String.fromCharCode(...bytes))}`;
}, 100));
