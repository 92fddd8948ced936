//! Each family's language tags, and our codes for them.

use std::{collections::BTreeMap, sync::LazyLock};

use anyhow::{Result, ensure};
use byteglot_core::{
    text::{Language, Spelling},
    tokens::Token,
};
use regex::Regex;

use super::config::{Config, Family};
use crate::{data::canonical, subwords::Vocabulary};

// In the order of their rows.
const MBART: &str = "\
    ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT \
    lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN";
const ADDED_IN_MBART_50: &str = "\
    af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF \
    pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI";
const M2M100: &str = "\
    af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu \
    ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr \
    ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk \
    ur uz vi wo xh yi yo zh zu";
const WMT21: &str = "en ha is ja cs ru zh de";
const NLLB: &str = "\
    ace_Arab ace_Latn acm_Arab acq_Arab aeb_Arab afr_Latn ajp_Arab aka_Latn amh_Ethi apc_Arab \
    arb_Arab ars_Arab ary_Arab arz_Arab asm_Beng ast_Latn awa_Deva ayr_Latn azb_Arab azj_Latn \
    bak_Cyrl bam_Latn ban_Latn bel_Cyrl bem_Latn ben_Beng bho_Deva bjn_Arab bjn_Latn bod_Tibt \
    bos_Latn bug_Latn bul_Cyrl cat_Latn ceb_Latn ces_Latn cjk_Latn ckb_Arab crh_Latn cym_Latn \
    dan_Latn deu_Latn dik_Latn dyu_Latn dzo_Tibt ell_Grek eng_Latn epo_Latn est_Latn eus_Latn \
    ewe_Latn fao_Latn pes_Arab fij_Latn fin_Latn fon_Latn fra_Latn fur_Latn fuv_Latn gla_Latn \
    gle_Latn glg_Latn grn_Latn guj_Gujr hat_Latn hau_Latn heb_Hebr hin_Deva hne_Deva hrv_Latn \
    hun_Latn hye_Armn ibo_Latn ilo_Latn ind_Latn isl_Latn ita_Latn jav_Latn jpn_Jpan kab_Latn \
    kac_Latn kam_Latn kan_Knda kas_Arab kas_Deva kat_Geor knc_Arab knc_Latn kaz_Cyrl kbp_Latn \
    kea_Latn khm_Khmr kik_Latn kin_Latn kir_Cyrl kmb_Latn kon_Latn kor_Hang kmr_Latn lao_Laoo \
    lvs_Latn lij_Latn lim_Latn lin_Latn lit_Latn lmo_Latn ltg_Latn ltz_Latn lua_Latn lug_Latn \
    luo_Latn lus_Latn mag_Deva mai_Deva mal_Mlym mar_Deva min_Latn mkd_Cyrl plt_Latn mlt_Latn \
    mni_Beng khk_Cyrl mos_Latn mri_Latn zsm_Latn mya_Mymr nld_Latn nno_Latn nob_Latn npi_Deva \
    nso_Latn nus_Latn nya_Latn oci_Latn gaz_Latn ory_Orya pag_Latn pan_Guru pap_Latn pol_Latn \
    por_Latn prs_Arab pbt_Arab quy_Latn ron_Latn run_Latn rus_Cyrl sag_Latn san_Deva sat_Beng \
    scn_Latn shn_Mymr sin_Sinh slk_Latn slv_Latn smo_Latn sna_Latn snd_Arab som_Latn sot_Latn \
    spa_Latn als_Latn srd_Latn srp_Cyrl ssw_Latn sun_Latn swe_Latn swh_Latn szl_Latn tam_Taml \
    tat_Cyrl tel_Telu tgk_Cyrl tgl_Latn tha_Thai tir_Ethi taq_Latn taq_Tfng tpi_Latn tsn_Latn \
    tso_Latn tuk_Latn tum_Latn tur_Latn twi_Latn tzm_Tfng uig_Arab ukr_Cyrl umb_Latn urd_Arab \
    uzn_Latn vec_Latn vie_Latn war_Latn wol_Latn xho_Latn ydd_Hebr yor_Latn yue_Hant zho_Hans \
    zho_Hant zul_Latn";

/// Tags that name one variety, with the code by which people ask for the language as a whole.
const WIDER_CODES: [(&str, &str); 16] = [
    ("als", "sq"),
    ("azj", "az"),
    ("fuv", "ff"),
    ("gaz", "om"),
    ("khk", "mn"),
    ("kmr", "ku"),
    ("lvs", "lv"),
    ("nob", "no"),
    ("npi", "ne"),
    ("ns", "nso"),
    ("ory", "or"),
    ("pbt", "ps"),
    ("pes", "fa"),
    ("plt", "mg"),
    ("uzn", "uz"),
    ("ydd", "yi"),
];

/// `es_XX`, `spa_Latn` or `__es__`. Fine-tuned checkpoints add their own in the same forms.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[a-z]{2,3}_(?:[A-Z]{2}|[A-Z][a-z]{3})|__[a-z]{2,3}__)$").expect("it is valid")
});

pub fn is_tag(piece: &str) -> bool {
    piece.contains('_') && TAG.is_match(piece)
}

/// `variant` is the `language_codes` of M2M100's tokenizer.
pub fn usual_tags(family: Family, variant: Option<&str>) -> Vec<String> {
    let lists: &[&str] = match family {
        Family::Bart => &[],
        Family::Mbart => &[MBART],
        Family::Mbart50 => &[MBART, ADDED_IN_MBART_50],
        Family::M2m100 if variant == Some("wmt21") => &[WMT21],
        Family::M2m100 => &[M2M100],
        Family::Nllb => &[NLLB],
    };
    let edge = if family == Family::M2m100 { "__" } else { "" };
    let codes = lists.iter().flat_map(|list| list.split(' '));
    codes.map(|code| format!("{edge}{code}{edge}")).collect()
}

/// The languages of a vocabulary, and the tag of each by its code.
pub fn of(
    vocabulary: &Vocabulary,
    family: Family,
    config: &Config,
) -> Result<(Vec<Language>, BTreeMap<String, Token>)> {
    if family == Family::Bart {
        let tag = config.start_token();
        ensure!((tag as usize) < config.vocab_size, "bos_token_id is {tag}, which is no token");
        return Ok((
            vec![Language::unseen("en", Spelling::default())],
            [("en".into(), tag)].into(),
        ));
    }
    let (mut languages, mut tags) = (Vec::new(), BTreeMap::new());
    for (piece, token) in vocabulary.pieces.iter().zip(0..).filter(|(piece, _)| is_tag(&piece.text))
    {
        let language = language(&piece.text, |code| tags.contains_key(code));
        tags.insert(language.code.clone(), token);
        languages.push(language);
    }
    ensure!(!tags.is_empty(), "its tokenizer has no language tags, such as es_XX or spa_Latn");
    // A name finds the first language that answers to it, and `zho_Hant` answers to `zho` too.
    languages.sort_by_key(|language| is_tag(&language.code));
    Ok((languages, tags))
}

/// A tag whose code belongs to another, as with a language's second script, is its own code.
fn language(tag: &str, is_taken: impl Fn(&str) -> bool) -> Language {
    let stem = tag.split('_').find(|part| !part.is_empty()).unwrap_or(tag);
    let listed = |code| isolang::Language::from_639_1(code).or(isolang::Language::from_639_3(code));
    let wider = WIDER_CODES.iter().find(|(variety, _)| *variety == stem).map(|(_, wider)| *wider);
    let known = wider.and_then(listed).or(listed(stem));
    let code = canonical(wider.or(known.and_then(|known| known.to_639_1())).unwrap_or(stem));
    let mut spelling = Spelling { aliases: vec![tag.to_owned()], ..Spelling::default() };
    if canonical(tag) == tag && !tag.starts_with('_') || is_taken(&code) {
        spelling.name = known.map(|known| format!("{} ({tag})", known.to_name()));
        return Language::unseen(tag, spelling);
    }
    let codes = [listed(stem), known].into_iter().flatten();
    let codes = codes.flat_map(|known| known.to_639_1().into_iter().chain([known.to_639_3()]));
    for alias in codes.chain([stem]).filter(|alias| *alias != code).map(str::to_owned) {
        if !spelling.aliases.contains(&alias) {
            spelling.aliases.push(alias);
        }
    }
    let mut language = Language::unseen(&code, spelling);
    if language.name() == code {
        language.spelling.name = known.map(|known| known.to_name().to_owned());
    }
    language
}
