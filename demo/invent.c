#include "demo/invent.h"

#include "base/alloc.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/strlist.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* What the fictional people's names are made of. */

/* Each list is of words between spaces. A word whose folded form is not ASCII is followed by "="
 * and its spelling in an email address. */
struct culture {
    size_t percent; /* of all people */
    const char *given;
    const char *family;
    const char *initials; /* NULL for names written family first, in one piece, with no initial */
    const char *laptop;   /* names a laptop, from its owner's given name and its model */
};

#define LATIN "A B C D E F G H I J K L M N O P R S T V W"
#define GREEK "Α=a Β=v Γ=g Δ=d Ε=e Ζ=z Θ=th Ι=i Κ=k Λ=l Μ=m Ν=n Π=p Σ=s Τ=t Φ=f Χ=ch"
#define POSSESSIVE "%s’s %s"

/* Nobody here is a Maria or a Papadopoulou: the demo's hint relies on there being only one. */
static const struct culture cultures[] = {
    {8,
     "Ελένη=eleni Σοφία=sofia Κατερίνα=katerina Δήμητρα=dimitra Ιωάννα=ioanna Ζωή=zoi "
     "Χριστίνα=christina Αθηνά=athina Δέσποινα=despina Ειρήνη=irini Φωτεινή=fotini Δάφνη=dafni "
     "Βασιλική=vasiliki Αγγελική=angeliki Μυρτώ=myrto Δανάη=danai",
     "Γεωργίου=georgiou Νικολάου=nikolaou Οικονόμου=oikonomou Βλάχου=vlachou Μακρή=makri "
     "Αντωνίου=antoniou Καραγιάννη=karagianni Δημητρίου=dimitriou Αλεξίου=alexiou Σαμαρά=samara "
     "Παππά=pappa Ιωαννίδου=ioannidou Σταύρου=stavrou Λαμπράκη=lambraki Ράπτη=rapti Γαλάνη=galani",
     GREEK, "%2$s (%1$s)"},
    {8,
     "Γιώργος=giorgos Δημήτρης=dimitris Κώστας=kostas Γιάννης=giannis Ανδρέας=andreas "
     "Πέτρος=petros Σταύρος=stavros Θανάσης=thanasis Μιχάλης=michalis Χρήστος=christos Άρης=aris "
     "Σπύρος=spyros Παύλος=pavlos Ηλίας=ilias Μάνος=manos Στέφανος=stefanos",
     "Γεωργίου=georgiou Νικολάου=nikolaou Οικονόμου=oikonomou Βλάχος=vlachos Μακρής=makris "
     "Αντωνίου=antoniou Καραγιάννης=karagiannis Δημητρίου=dimitriou Αλεξίου=alexiou "
     "Σαμαράς=samaras Παππάς=pappas Ιωαννίδης=ioannidis Λαμπράκης=lambrakis Ράπτης=raptis "
     "Γαλάνης=galanis Κατσαρός=katsaros",
     GREEK, "%2$s (%1$s)"},
    {15,
     "Søren Åsa Björn Jürgen Maja Freja Lars Ingrid Astrid Mikkel Henrik Saara Jörg Annika Lukas "
     "Greta Nils Sigrid Matthias Liv Emil Katrin Joost Femke Aino Eero Malin Rasmus",
     "Sørensen Lindström Müller Schröder Jørgensen Mäkinen Nyström Bergström Hansen Krüger Åberg "
     "Virtanen Becker Vogel Dahl Møller Jansen Visser Köhler Lund Holm Brandt Järvinen Engel "
     "Sjöberg Bakker",
     LATIN, POSSESSIVE},
    {18,
     "Elena José Inês François Chloé Léa André Lucía Íñigo João Amélie Matteo Giulia Niccolò Zoë "
     "Raúl Céline Tomás Chiara Hélène Sofía Álvaro Noémie Paolo Beatriz Rémi Núria Luca Camille",
     "García Fernández Muñoz Lefèvre Gonçalves Rossi Bianchi Moreau Pérez Araújo Girard Conti "
     "Ibáñez Dubois Sánchez Simões Romano Mercier Ortega Ferreira Léger Galli Núñez Fontaine "
     "Marchetti Peña Bérard Costa",
     LATIN, POSSESSIVE},
    {7,
     "Łukasz Zsófia Tomáš Jiří Agnieszka Ondřej Bálint Katarzyna Miloš Réka Paweł Ivana Ștefan "
     "Dóra Matěj Ilinca Michał Eszter",
     "Nowak Kovács Wójcik Szabó Horvat Popescu Mazur Tóth Jovanović Kovačić Krawczyk Németh "
     "Ionescu Zając Babić Molnár Król Petrović",
     LATIN, POSSESSIVE},
    {4,
     "健二=kenji 陽子=yoko 翔太=shota 美咲=misaki 大輔=daisuke 結衣=yui 直樹=naoki 葵=aoi "
     "拓海=takumi "
     "さくら=sakura 蓮=ren 恵=megumi 亮=ryo 真由=mayu 誠=makoto 彩=aya",
     "佐藤=sato 鈴木=suzuki 高橋=takahashi 田中=tanaka 渡辺=watanabe 伊藤=ito 山本=yamamoto "
     "中村=nakamura 小林=kobayashi 加藤=kato 吉田=yoshida 山田=yamada 松本=matsumoto 井上=inoue",
     NULL, "%sの%s"},
    {3,
     "伟=wei 芳=fang 静=jing 磊=lei 秀英=xiuying 浩然=haoran 欣怡=xinyi 子涵=zihan 宇轩=yuxuan "
     "敏=min "
     "俊杰=junjie 雨桐=yutong 婷=ting 涛=tao",
     "王=wang 李=li 张=zhang 刘=liu 陈=chen 杨=yang 黄=huang 赵=zhao 吴=wu 周=zhou 徐=xu 孙=sun",
     NULL, "%s的%s"},
    {2,
     "민준=minjun 서연=seoyeon 지호=jiho 하은=haeun 도윤=doyun 지우=jiwoo 수빈=subin 현우=hyunwoo",
     "김=kim 이=lee 박=park 최=choi 정=jung 강=kang 조=cho 윤=yoon", NULL, "%s의 %s"},
    {35,
     "Alice Ben Priya Omar Hannah Tom Grace Daniel Aisha Sam Ruth Oliver Nadia Jack Leila Arjun "
     "Emma Noah Fatima Liam Chidi Amara Ravi Kate Yusuf Megan Owen Tara Isaac Naomi Adam Claire "
     "Kofi Erin Victor Imogen Rohan Holly Felix Anita Peter Laura Simon Maya George Nina Hugo Iris",
     "Smith Patel Okafor Walsh Khan Turner Hughes Bennett Clarke Mensah Sharma Murphy Reid Foster "
     "Haddad Evans Brooks Nair Campbell Osei Doyle Harper Iyer Morgan Ellis Rahman Price Adeyemi "
     "Fraser Cohen Shaw Barnes Gupta Kelly Lawson Mitchell Porter Quinn Rao Sutton Taylor Webb "
     "Young Abbott Carter Dixon",
     LATIN, POSSESSIVE},
};

static const size_t culture_count = COUNT(cultures);

#define DOMAIN "@example.com"

enum {
    NAMING_TRIES = 4
};

static const struct team teams[] = {
    {"Research"}, {"Platform"}, {"Data"},  {"Payments"}, {"Mobile"},
    {"Web"},      {"Security"}, {"Legal"}, {"Finance"},  {"Support"},
};

static const char *const macos[] = {"macOS 15.6", "macOS 15.5", "macOS 14.7"};
static const char *const linuxes[] = {"Ubuntu 24.04", "Debian 12", "Fedora 42"};

static const struct model {
    size_t percent;
    const char *name;
    const char *nickname;
    const char *serial_prefix;
    const char *const *systems; /* as many as in `macos` */
} models[] = {
    {42, "MacBook Pro", "mbp", "C02", macos},  {24, "MacBook Air", "air", "FVF", macos},
    {15, "ThinkPad X1", "x1", "PF4", linuxes}, {7, "ThinkPad T14", "t14", "PF3", linuxes},
    {8, "Dell XPS 13", "xps", "7H", linuxes},  {4, "Framework 13", "fw", "FRA", linuxes},
};

struct word {
    const char *written;
    const char *ascii;
};

struct words {
    struct word *items;
    size_t count;
};

struct vocabulary {
    struct words given, family, initials;
};

struct inventor {
    struct rng rng;
    struct vocabulary *vocabularies; /* one for each culture */
    json_t *uses;                    /* how often each name has been asked for */
    struct strlist texts;
};

static const char *keep(struct inventor *inventor, char *text)
{
    strlist_own(&inventor->texts, text);
    return text;
}

static struct words read_words(struct inventor *inventor, const char *list)
{
    AUTO_STRLIST struct strlist entries = {0};
    strlist_split(&entries, list ? list : "", " ");
    const struct words words = {xcalloc(entries.count, sizeof(struct word)), entries.count};
    for (size_t i = 0; i < words.count; i++) {
        const char *entry = entries.items[i];
        const size_t length = strcspn(entry, "=");
        words.items[i].written = keep(inventor, xstrndup(entry, length));
        words.items[i].ascii = keep(inventor, fold(entry[length] ? entry + length + 1 : entry));
    }
    return words;
}

struct inventor *inventor_new(void)
{
    struct inventor *inventor = xcalloc(1, sizeof *inventor);
    inventor->uses = json_object();
    inventor->vocabularies = xcalloc(culture_count, sizeof(struct vocabulary));
    for (size_t i = 0; i < culture_count; i++) {
        inventor->vocabularies[i].given = read_words(inventor, cultures[i].given);
        inventor->vocabularies[i].family = read_words(inventor, cultures[i].family);
        inventor->vocabularies[i].initials = read_words(inventor, cultures[i].initials);
    }
    return inventor;
}

void inventor_free(struct inventor *inventor)
{
    if (!inventor)
        return;
    for (size_t i = 0; i < culture_count; i++) {
        free(inventor->vocabularies[i].given.items);
        free(inventor->vocabularies[i].family.items);
        free(inventor->vocabularies[i].initials.items);
    }
    free(inventor->vocabularies);
    json_decref(inventor->uses);
    strlist_free(&inventor->texts);
    free(inventor);
}

static bool is_taken(const struct inventor *inventor, const char *name)
{
    return json_object_get(inventor->uses, name) != NULL;
}

/* The name with its ending, and with a number between them from its second use on. */
static const char *claim(struct inventor *inventor, const char *name, const char *before_number,
                         const char *ending)
{
    const json_int_t use = json_number(inventor->uses, name) + 1;
    json_object_set_new(inventor->uses, name, json_integer(use));
    return keep(inventor, use == 1 ? xasprintf("%s%s", name, ending)
                                   : xasprintf("%s%s%lld%s", name, before_number, use, ending));
}

static struct word pick_word(struct inventor *inventor, struct words words)
{
    return words.items[rng_index(&inventor->rng, words.count)];
}

const struct team *invent_team(struct inventor *inventor)
{
    return &teams[rng_index(&inventor->rng, COUNT(teams))];
}

struct person invent_person(struct inventor *inventor)
{
    size_t which = 0;
    for (size_t left = rng_index(&inventor->rng, 100); left >= cultures[which].percent; which++)
        left -= cultures[which].percent;
    const struct vocabulary *vocabulary = &inventor->vocabularies[which];

    /* In a large organisation the plain names run out, and a middle initial tells people apart. */
    struct word given = {0}, family = {0}, initial = {0};
    AUTO_FREE char *mailbox = NULL;
    for (int try = 0; !mailbox || (try < NAMING_TRIES && is_taken(inventor, mailbox)); try++) {
        given = pick_word(inventor, vocabulary->given);
        family = pick_word(inventor, vocabulary->family);
        if (try > 1 && vocabulary->initials.count)
            initial = pick_word(inventor, vocabulary->initials);
        free(mailbox);
        mailbox = initial.ascii ? xasprintf("%s.%s.%s", given.ascii, initial.ascii, family.ascii)
                                : xasprintf("%s.%s", given.ascii, family.ascii);
    }

    char *name = NULL;
    if (!cultures[which].initials)
        name = xasprintf("%s%s", family.written, given.written);
    else if (initial.written)
        name = xasprintf("%s %s. %s", given.written, initial.written, family.written);
    else
        name = xasprintf("%s %s", given.written, family.written);
    return (struct person){
        .email = claim(inventor, mailbox, "", DOMAIN),
        .name = keep(inventor, name),
        .team = invent_team(inventor),
        .given = given.ascii,
        .family = family.ascii,
        .written_given = given.written,
        .laptop_format = cultures[which].laptop,
    };
}

static const char *name_machine(struct inventor *inventor, const struct person *owner,
                                const struct model *model)
{
    if (owner->laptop_format && rng_chance(&inventor->rng, 8)) {
        AUTO_FREE char *fancy = xasprintf(owner->laptop_format, owner->written_given, model->name);
        if (!is_taken(inventor, fancy))
            return claim(inventor, fancy, " ", "");
    }
    AUTO_FREE char *brief = xasprintf("%s-%s", owner->given, model->nickname);
    AUTO_FREE char *full = xasprintf("%s-%s-%s", owner->given, owner->family, model->nickname);
    return claim(inventor, is_taken(inventor, brief) ? full : brief, "-", "");
}

struct machine invent_machine(struct inventor *inventor, const struct person *owner)
{
    const struct model *model = models;
    for (size_t left = rng_index(&inventor->rng, 100); left >= model->percent; model++)
        left -= model->percent;
    struct machine machine = {.name = name_machine(inventor, owner, model), .model = model->name};
    machine.os = model->systems[rng_index(&inventor->rng, COUNT(macos))];
    rng_spell(&inventor->rng, "0123456789ABCDEFGHJKLMNPQRTVWXY", machine.serial,
              sizeof machine.serial);
    for (size_t i = 0; model->serial_prefix[i]; i++)
        machine.serial[i] = model->serial_prefix[i];
    return machine;
}
